{% extends "base.xml" %}
{% set body_height = 19 %}
{% set question = "Is Left or Right more like the Reference, in each aspect? Skip if you can't tell." %}
{% block answers %}
{% for keys in hotkeys %}
<View className="aw-aspect">
  <Header value="$aspect_{{ loop.index0 }}" size="5"/>
  {{ sides("answer_%d" % loop.index0, keys) }}
</View>
{% endfor %}
{% endblock %}
