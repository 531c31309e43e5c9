{% extends "base.xml" %}
{% set body_height = 24 %}
{% set question = "Is Left or Right more like the Reference, in this aspect? Skip if you can't tell." %}
{% block answers %}{{ sides("answer", hotkeys[0]) }}{% endblock %}
