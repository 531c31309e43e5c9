{# One config for every screen. What varies is in each task's data, so no change needs a new project or a reload. #}
<View className="aw-screen">
  <Style>
    .aw-screen { --line: #8886; --accent: #4c6ef5; font-size: 15px; }
    .aw-screen .lsf-htx-richtext { font-size: 15px; line-height: 1.45; overflow-wrap: anywhere; }
    .aw-screen p { margin: 0 0 6px; }
    .aw-screen h4 { margin: 0 0 2px; font-size: 19px; font-weight: 600; }
    .aw-screen h5, .aw-row h4 { margin: 0 !important; font-size: 15px !important; line-height: 1.4 !important; font-weight: 600; }
    .aw-screen summary { display: list-item; cursor: pointer; color: var(--accent); font-size: 13px; }
    .aw-text { white-space: pre-wrap; }
    .aw-screen mark { background: #ffec99; color: #000; padding: 0; }
    .aw-cards { display: grid; grid-template: "anchor anchor" "left right" / minmax(0, 1fr) minmax(0, 1fr); gap: 10px; margin: 8px 0; }
    .aw-card { display: none; border: 1px solid var(--line); border-radius: 6px; padding: 8px 12px; }
    .aw-card:has(.aw-anchor) { display: block; grid-area: anchor; border: 2px solid var(--accent); }
    .aw-card:has(.aw-left) { display: block; grid-area: left; }
    .aw-card:has(.aw-right) { display: block; grid-area: right; }
    .aw-card:has(details[open]) .aw-excerpt { display: none; }
    .aw-tag { border-radius: 4px; padding: 0 5px; font-size: 12px; color: #000; background: #ffec99; }
    .aw-screen .aw-of-1 { background: #c5f6fa; }
    .aw-screen .aw-of-2 { background: #ffdeeb; }
    .aw-screen .aw-of-3 { background: #d3f9d8; }
    .aw-screen .aw-of-4 { background: #e5dbff; }
    .aw-screen .aw-of-5 { background: #ffe8cc; }
    .aw-row { display: none; grid-template-columns: minmax(0, 1fr) minmax(0, 1fr); gap: 2px 10px; align-items: center; margin: 6px 0; }
    .aw-row:has(input) { display: grid; }
    .aw-screen:has(.aw-lone) .aw-row { grid-template-columns: minmax(0, 1fr); }
    .aw-screen:has(.aw-lone) .aw-row h4, body:has(.aw-notice) .lsf-controls { display: none; }
    .aw-row .lsf-choices { display: grid; grid-template-columns: repeat(4, minmax(0, 1fr)); gap: 6px; margin: 0; }
    .aw-row .lsf-choice, .aw-row .lsf-choice__item { display: block; margin: 0; padding: 0; }
    .aw-row label { display: flex; justify-content: center; align-items: center; width: 100%; min-height: 42px; margin: 0; border: 1px solid var(--line); border-radius: 6px; white-space: nowrap; }
    .aw-row label:has(.ant-radio-checked) { border-color: var(--accent); background: #4c6ef522; }
    .aw-row .ant-radio { top: 0; }
    .aw-verdict { display: none; border-left: 4px solid #e8590c; padding: 6px 10px; background: #8881; }
    .aw-verdict.aw-correct { border-color: #2f9e44; }
{% for answer, label in labels.items() %}
    .aw-screen:has(.ant-radio-checked input[name="{{ label }}"]) .aw-if-{{ answer }} { display: block; }
{% endfor %}
    .lsf-sidepanels { padding-right: 0 !important; padding-left: 0 !important; }
    .lsf-sidepanels__wrapper { display: none !important; }
    @media (max-width: 700px) {
      .aw-cards { grid-template: "anchor" "left" "right" / minmax(0, 1fr); gap: 6px; }
      .aw-row { grid-template-columns: minmax(0, 1fr); }
      .aw-row .ant-radio, .aw-row sup { display: none; }
      .aw-row label span { padding: 0; }
      .aw-screen h4 { font-size: 17px; }
      .lsf-editor, .lsf-wrapper, .lsf-main-content, .lsf-datamanager, .app-wrapper, body { min-width: 0 !important; }
      .lsf-editor, .lsf-sidepanels__content, .lsf-main-content { width: 100% !important; max-width: none !important; margin: 0 !important; padding: 0 !important; }
      .lsf-main-view__annotation { padding: 8px !important; }
      .lsf-bottombar__section:has(.lsf-history-buttons), .lsf-current-task__task-id { display: none !important; }
      .lsf-controls, .lsf-controls * { min-width: 0 !important; }
      .lsf-controls button { width: auto !important; padding: 0 16px; }
    }
  </Style>
  <HyperText name="question" value="$question_html" inline="true" selectionEnabled="false" clickableLinks="true"/>
  <View className="aw-cards">
{% for name in sides %}
    <View className="aw-card"><HyperText name="{{ name }}" value="${{ name }}_html" inline="true" selectionEnabled="false"/></View>
{% endfor %}
  </View>
{% for name in controls %}
  <View className="aw-row">
    <Header value="$aspect_{{ loop.index0 }}" size="5"/>
    <Choices name="{{ name }}" toName="anchor" value="$choices_{{ loop.index0 }}" choice="single-radio" showInline="true"/>
  </View>
{% endfor %}
{% for name in former %}
  <Choices name="{{ name }}" toName="anchor" value="$no_choices"/>
{% endfor %}
  <HyperText name="feedback" value="$feedback_html" inline="true" selectionEnabled="false"/>
</View>
