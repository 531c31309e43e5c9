{% macro card(name, heading, extra="") %}
<View className="aw-card {{ extra }}">
  <Header value="{{ heading }}" size="5"/>
  <View className="aw-body">
    {% if highlight %}
    <HyperText name="{{ name }}" value="${{ name }}" inline="true" selectionEnabled="false"/>
    {% else %}
    <Text name="{{ name }}" value="${{ name }}"/>
    {% endif %}
  </View>
</View>
{% endmacro %}
{% macro sides(name, keys) %}
<Choices name="{{ name }}" toName="anchor" choice="single-radio" showInline="true" required="true" requiredMessage="Choose an answer first.">
  <Choice value="Left" alias="left" hotkey="{{ keys[0] }}"/>
  <Choice value="Equally alike" alias="tie" hotkey="{{ keys[1] }}"/>
  <Choice value="Right" alias="right" hotkey="{{ keys[2] }}"/>
</Choices>
{% endmacro %}
<View>
  <Style>
    .aw-row { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 12px; margin-bottom: 10px; }
    .aw-card { border: 1px solid #8888; border-radius: 6px; padding: 4px 12px 8px; min-width: 0; }
    .aw-anchor { border: 2px solid #4c6ef5; margin-bottom: 10px; }
    .aw-body { max-height: {{ body_height }}vh; overflow-y: auto; overflow-wrap: anywhere; }
    .aw-body .lsf-htx-richtext { white-space: pre-wrap; }
    .aw-body mark { background: #ffec99; color: #000; padding: 0; }
    .aw-card h5, .aw-aspect h5, .aw-ask h5 { margin: 4px 0 !important; font-size: 15px !important; }
    .aw-ask h4 { margin: 0 0 6px !important; }
    .aw-aspect { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 1fr); align-items: center; }
    .aw-aspect > * { margin: 2px 0 !important; }
    .lsf-sidepanels { padding-right: 0 !important; }
    .lsf-sidepanels__wrapper { display: none !important; }
  </Style>
  <View className="aw-ask">
    <Header value="{{ question }}" size="5"/>
    {% if hotkeys|length == 1 %}
    <Header value="$aspect_0" size="4"/>
    {% endif %}
  </View>
  {{ card("anchor", "Reference", "aw-anchor") }}
  <View className="aw-row">
    {{ card("left", "Left") }}
    {{ card("right", "Right") }}
  </View>
  {% block answers %}{% endblock %}
</View>
