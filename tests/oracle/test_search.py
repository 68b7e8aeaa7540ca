import pytest
from hypothesis import HealthCheck, given, note, settings

from chroma_lint.engine.values import NONE, Const
from chroma_lint.python.libraries.stubs import StubWatch
from chroma_lint.system.process import Process
from tests.oracle import judge
from tests.oracle.generator import MENUS, generate, plainest, recipes, simpler, unusual_choices
from tests.oracle.search import attempt, name_of, sample


@settings(max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(recipe=recipes())
def test_no_run_of_a_generated_project_contradicts_the_analysis(server, recipe):
    note("\n".join(f"--- {path}\n{text}" for path, text in generate(recipe).files.items()))
    trial = attempt(server, recipe)
    assert trial is None or [each for each in trial.disagreements if each.grade != judge.UNDECIDED] == []


@pytest.mark.parametrize(
    ("family", "owner", "name", "broken", "caught"),
    [
        ("database", Process, "variable", lambda *arguments: Const("true"), (judge.MISS, "CHR005")),
        ("database", Process, "variable", lambda *arguments: NONE, (judge.FALSE_ALARM, "CHR001")),
        ("stubs", StubWatch, "written", lambda watch, name, module: None, (judge.MISS, "CHR101")),
    ],
    ids=["the flag is always on", "the flag is never on", "stubs go unseen"],
)
def test_a_model_that_is_broken_on_purpose_is_caught(server, monkeypatch, family, owner, name, broken, caught):
    recipe = plainest(MENUS[family])
    assert attempt(server, recipe).disagreements == []
    monkeypatch.setattr(owner, name, broken)
    assert caught in attempt(server, recipe).kinds


@pytest.mark.parametrize("name", ["process", "random"])
@pytest.mark.parametrize(("read", "hangs_on_flag"), [("equals", True), ("is-true", False)])
def test_a_name_that_differs_each_run_is_no_sign_of_the_flag(server, name, read, hangs_on_flag):
    trial = attempt(server, {**plainest(MENUS["database"]), "read": read, "pick": "inverted", "test value": name})
    required, _ = judge.true_findings(trial.seen)
    assert ("CHR004" in {code for code, _ in required}) == hangs_on_flag
    # Where production computes its name just as the tests do, the two can't be told apart.
    assert [each.grade for each in trial.disagreements] == ([] if hangs_on_flag else ["undecided"])


def test_generated_projects_differ_and_compile():
    projects = [generate(recipe) for recipe in sample(seed=0, count=100)]
    assert len({str(project.files) for project in projects}) == 100
    for project in projects:
        for path, text in project.files.items():
            if path.endswith(".py"):
                compile(text, path, "exec")


@pytest.mark.parametrize("recipe", sample(seed=1, count=5), ids=lambda recipe: recipe["family"])
def test_simplifying_ends_at_the_plainest_recipe(recipe):
    while (step := next(simpler(recipe), None)) is not None:
        recipe = step
    assert recipe == plainest(MENUS[recipe["family"]]), name_of(recipe)
    assert list(unusual_choices(recipe)) == []
