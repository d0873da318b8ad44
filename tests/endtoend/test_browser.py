"""The lessons in real JupyterLab."""

import contextlib
import os
import re

import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from autograder.authoring.build import METADATA
from autograder.catalog.known_answers import mistakes, solved
from tests import lab
from tests.kit import SOURCES, TENANTS, authlab, gradebook, points, save, submit

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def page():
    with lab.browser_page(height=1300) as page:
        yield page


@pytest.fixture(scope="module")
def reader(page, tmp_path_factory):
    """JupyterLab as `authlab start` opens it, and the folder that it made."""
    home = tmp_path_factory.mktemp("reader")
    with lab.jupyterlab(["authlab", "start"], home, home) as url:
        yield url, home / "work"


def run_lesson(page, reader, source, answers, name):
    url, work = reader
    save(work / source.name / f"{name}.ipynb", solved(source, answers))
    lab.open_notebook(page, url, f"{source.name}/{name}.ipynb")
    lab.run_all(page)
    shown = sum("show." in c.source for c in source.cells if c.kind == "code" and not c.tags)
    panels = page.locator(".authlab-panel")
    expect(panels).to_have_count(shown)
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    assert page.get_by_text("The checker failed").count() == 0
    return panels.all()


def shoot_all(page, targets, *name):
    for number, target in enumerate(targets if lab.SHOOTING else (), start=1):
        target.evaluate("element => element.scrollIntoView({block: 'center'})")
        lab.shoot(target, *name[:-1], f"{name[-1]}-{number:02}")


CONTROLS = "[role=slider], input, select, textarea, button"
UNREACHED = "controls => controls.filter(x => !x.reached).map(x => x.outerHTML)"


def assert_controls_are_named_and_reached_by_tab(panel):
    controls = panel.locator(CONTROLS).locator("visible=true")
    for control in controls.all():
        expect(control).to_have_accessible_name(re.compile(r"\w"), timeout=5000)
    controls.evaluate_all("all => all.forEach(x => x.onfocus = () => { x.reached = true })")
    panel.evaluate("panel => panel.closest('.jp-Cell').focus()")
    for _ in range(controls.count() + 12):  # The cell has a toolbar too.
        panel.page.keyboard.press("Tab")
        if not (unreached := controls.evaluate_all(UNREACHED)):
            break
    assert unreached == []


def moves(panel):
    """Each of these changes one control, with the keyboard."""
    for slider in panel.locator("[role=slider], .ui-slider-handle").all():  # or ipywidgets 7's
        yield lambda slider=slider: slider.press("ArrowRight")
        yield lambda slider=slider: slider.press("ArrowLeft")
    for box in panel.locator("input[type=checkbox]").all():
        yield lambda box=box: box.press("Space")
    for box in panel.locator("textarea").all():
        yield lambda box=box: (box.fill("Hello."), box.press("Tab"))
    for select in panel.locator("select").all():
        key = "Home" if select.evaluate("select => select.selectedIndex") else "ArrowDown"
        yield lambda select=select, key=key: select.press(key)
    for button in panel.locator("button").all():
        yield lambda button=button: button.press("Space")


WATCH = """canvas => {
    const text = () => canvas.textContent + [...canvas.querySelectorAll('img')].map(x => x.alt)
    const before = text()
    const note = () => { canvas.redrawn ||= text() !== before }
    new MutationObserver(note).observe(canvas, {childList: true})
}"""


def redraws(panel):
    """Whether a key changes the outcome that the widget states in text. Not every move does."""
    canvas = panel.locator(".widget-html-content").last.element_handle()
    canvas.evaluate(WATCH)

    def within(milliseconds):
        with contextlib.suppress(PlaywrightTimeout):
            return panel.page.wait_for_function("x => x.redrawn", arg=canvas, timeout=milliseconds)

    for move in moves(panel):
        move()
        if within(2000):
            return True
    return bool(within(60_000))  # For a slow kernel.


def test_start_opens_on_the_welcome_which_shows_progress_and_leads_in(page, reader):
    url, work = reader
    save(work / TENANTS.name / TENANTS.path.name, solved(TENANTS, TENANTS.solutions))
    page.goto(f"{url}/?token={lab.TOKEN}")
    lab.wait_for_kernel(page)
    expect(page.locator(".jp-OutputArea img")).to_be_visible()
    lab.run_all(page)
    expect(page.get_by_text("8 of 8, passed")).to_be_visible()
    assert page.get_by_text("not started").count() == len(SOURCES) - 1
    lab.shoot(page, "welcome")
    page.get_by_role("link", name="1. Warrants").click()
    page.wait_for_function(f"{lab.PANEL}.context.path.endsWith('{SOURCES[0].path.name}')")


@pytest.mark.sampled(10)
def test_the_untouched_lesson_runs_with_live_widgets(page, reader, source):
    panels = run_lesson(page, reader, source, {}, "untouched")
    assert page.get_by_text("not attempted").count() >= len(source.lesson.rubric.exercises)
    shoot_all(page, panels, source.name, "untouched")
    assert redraws(panels[0])


@pytest.mark.sampled(5)
def test_every_widget_of_the_solved_lesson_redraws(page, reader, source):
    panels = run_lesson(page, reader, source, source.solutions, "solved")
    assert page.get_by_text("2 of 2 on these checks").count() == len(source.tests)
    shoot_all(page, panels, source.name, "solved")
    if lab.SHOOTING:
        lab.use_theme(page, "Dark")
        shoot_all(page, panels, source.name, "dark")
        lab.use_theme(page, "Light")
    for number, panel in enumerate(panels, start=1):
        assert panel.locator("img").evaluate_all("all => all.length && all.every(x => x.alt)")
        assert_controls_are_named_and_reached_by_tab(panel)
        assert redraws(panel), f"the text of widget {number} did not change"
    assert page.get_by_text("The checker failed").count() == 0


def test_a_lesson_that_is_reopened_shows_its_stills_and_can_check_itself(page, reader):
    url, _ = reader
    count = len(run_lesson(page, reader, TENANTS, TENANTS.solutions, "kept"))
    stills = page.locator(".authlab-still:visible")
    expect(stills).to_have_count(0)
    expect(page.get_by_text("Nothing to fix. Hand in kept.ipynb.")).to_be_visible()
    lab.shoot(page, "before-handing-in")
    page.evaluate(f"async () => {{ await {lab.PANEL}.context.save() }}")
    page.evaluate(f"async () => {{ await {lab.PANEL}.sessionContext.shutdown() }}")
    lab.open_notebook(page, url, f"{TENANTS.name}/kept.ipynb")
    expect(stills).to_have_count(count)
    expect(page.get_by_text("Error displaying widget").locator("visible=true")).to_have_count(0)
    stills.first.evaluate("element => element.scrollIntoView({block: 'center'})")
    lab.shoot(page, "reopened")
    expect(stills.first).to_contain_text("Run → Run All Cells")
    lab.run_all(page)
    expect(page.locator(".authlab-panel")).to_have_count(count)
    expect(stills).to_have_count(0)


def test_a_picture_says_when_it_is_old_and_an_interrupt_is_one_line(page, reader):
    url, work = reader
    code = [*TENANTS.given, TENANTS.solutions["reserve"], "show.job_orders(reserve)"]
    code += ["def reserve(*args):\n    while True: print(end='.', flush=True); time.sleep(0.1)"]
    code += ["import time; reserve()"]
    notebook = new_notebook(cells=list(map(new_code_cell, code)), metadata=METADATA)
    save(work / "old.ipynb", notebook)
    lab.open_notebook(page, url, "old.ipynb")
    lab.command(page, "notebook:run-all-cells")
    expect(page.locator(".authlab-panel")).to_contain_text("out of date: you ran reserve again")
    expect(page.locator(".authlab-still")).to_contain_text("out of date")
    expect(page.get_by_text("....")).to_be_visible()
    lab.command(page, "kernelmenu:interrupt")
    error = page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
    expect(error).to_contain_text("KeyboardInterrupt: You stopped `reserve` at `while True:")
    assert len(error.inner_text().strip().splitlines()) == 1
    lab.shoot(page, "old-and-interrupted")


def test_a_reader_gets_the_verdict_and_worked_answers_in_jupyterlab(page, reader):
    url, work = reader
    [mistake] = [m for m in mistakes(TENANTS) if m.name == "budget read, then written"]
    save(work / TENANTS.name / TENANTS.path.name, solved(TENANTS, mistake.answers(TENANTS)))
    lab.open_notebook(page, url, f"{TENANTS.name}/self-study.ipynb")
    lab.run_all(page)
    expect(page.get_by_text("4 of 8, not passed. Critical: Overspends")).to_be_visible()
    lab.shoot(page, "self-study")
    solution = page.locator("details pre", has_text="def cache_key")
    expect(solution).to_be_hidden()
    page.locator("details", has=page.locator("pre", has_text="def cache_key")).click()
    expect(solution).to_be_visible()
    expect(page.locator("details pre", has_text="def retrieve")).to_be_hidden()
    lab.shoot(page, "self-study-answers")


def test_validate_passes_the_solution_and_not_the_untouched_notebook(page, reader):
    url, work = reader
    for name, answers, words in (
        ("right", TENANTS.solutions, "Success! Your notebook passes all the tests."),
        ("blank", {}, "The following cell failed"),
    ):
        save(work / TENANTS.name / f"{name}.ipynb", solved(TENANTS, answers))
        lab.open_notebook(page, url, f"{TENANTS.name}/{name}.ipynb")
        page.locator(".validate-button").click()
        expect(page.get_by_text(words).first).to_be_visible()
        lab.shoot(page, f"validate-{name}")


def test_formgrader_autogrades_and_takes_a_manual_grade(page, course, tmp_path):
    [mistake] = [m for m in mistakes(TENANTS) if m.name == "two commits"]
    submit(
        course,
        "ana",
        TENANTS,
        mistake.answers(TENANTS) | {"written": 'def written():\n    return "Roles go."'},
    )
    as_root = ["--allow-root"] if os.geteuid() == 0 else []
    with lab.jupyterlab(["jupyter-lab", *as_root], course, tmp_path) as url:
        page.goto(f"{url}/lab?token={lab.TOKEN}")
        page.locator(".jp-Launcher").wait_for()
        page.goto(f"{url}/formgrader/manage_submissions/{TENANTS.name}")
        page.locator("td.autograde a").click()
        expect(page.get_by_text("Successfully autograded")).to_be_visible()
        assert points(course, TENANTS) == {"ana": mistake.expected(TENANTS)}
        page.goto(f"{url}/formgrader/gradebook/{TENANTS.name}/{TENANTS.name}")
        link = page.get_by_text("Submission #1")
        expect(link).to_be_visible()
        submission = page.evaluate(
            "async path => (await (await fetch(path)).json())[0].id",
            f"{url}/formgrader/api/submitted_notebooks/{TENANTS.name}/{TENANTS.name}",
        )
        page.goto(f"{url}/formgrader/submissions/{submission}/")
        expect(page.get_by_text("Roles go.")).to_be_visible()
        box = page.locator("#score-design")
        expect(box).to_have_attribute("placeholder", "1")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            box.fill("1.5")
            box.press("Tab")
        box.evaluate("element => element.scrollIntoView({block: 'start'})")
        lab.shoot(page, "formgrader")
    assert authlab("grade", "--force", cwd=course).returncode == 0
    with gradebook(course) as book:
        assert book.find_submission(TENANTS.name, "ana").score == 7.5
