"""An update in words: what it would do, and what it did."""

from freshmt.cycle.concluding import Result
from freshmt.cycle.planning import Plan
from freshmt.plan.steps import Step
from freshmt.wording import counted

NOTHING = "Nothing to do: the live release is up to date."


def describe_step(step: Step) -> str:
    return f"  {step.title}" + (f": {counted(step.pairs, 'pair')}" if step.pairs else "")


def describe_plan(plan: Plan) -> str:
    if not plan.candidates:
        return NOTHING
    steps = [describe_step(step) for step in plan.steps.values()]
    return "\n".join(["Would run:", *steps]) if steps else "Would release what is already built."


def summarize(results: list[Result]) -> str:
    """Only the successes: a failure or a refusal is an error message."""
    lines = [] if results else [NOTHING]
    for result in results:
        if result.outcome in ("live", "held"):
            lines += [result.message, f"  gate: {result.scores['gate']['note']}"]
            if test := result.scores.get("test"):
                lines.append(f"  test: BLEU {test['bleu']:.2f}, chrF {test['chrf']:.2f}")
    return "".join(f"{line}\n" for line in lines)
