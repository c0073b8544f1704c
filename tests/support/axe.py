"""Checks a screen with axe-core."""

from tests.support import needs
from tests.support.frameworks import FRAMEWORKS

AXE = FRAMEWORKS / "node_modules/axe-core/axe.min.js"
# Colours are judged once nothing is still fading in. A diff's lines are as low as code is.
RUN = """async () => {
  for (const animation of document.getAnimations()) animation.cancel();
  const rules = { "target-size": { enabled: true } };
  const { violations } = await axe.run({ rules, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes
    .filter(({ html }) => !(id === "target-size" && html.includes('class="line"')))
    .map(({ html, failureSummary }) => `${id}: ${html.slice(0, 160)} ${failureSummary}`));
}"""


def violations(page):
    """What breaks a rule of WCAG 2.2 AA or of axe's best practices, in either theme."""
    if not AXE.exists():
        needs.missing("axe-core is not installed: run `make frameworks`")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    found = []
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        found += page.evaluate(RUN)
    return sorted(set(found))
