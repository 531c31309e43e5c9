{% extends "base.xml" %}
{% set body_height = 21 %}
{% set question = "Which text is most like the Reference, and which least, in this aspect? Skip if you can't tell." %}
{% set candidates = [("c0", "Text 1"), ("c1", "Text 2"), ("c2", "Text 3"), ("c3", "Text 4")] %}
{% block answers %}
{% for name, keys in [("most", "1234"), ("least", "qwer")] %}
<View className="aw-aspect">
  <Header value="{{ name|capitalize }} alike" size="5"/>
  <Choices name="{{ name }}" toName="anchor" choice="single-radio" showInline="true" required="true" requiredMessage="Choose the {{ name }} alike text first.">
    {% for alias, heading in candidates %}
    <Choice value="{{ heading }}" alias="{{ alias }}" hotkey="{{ keys[loop.index0] }}"/>
    {% endfor %}
  </Choices>
</View>
{% endfor %}
{% endblock %}
