"""Each standalone notebook, on the versions that Colab publishes, and under ipywidgets 7."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from tests import lab
from tests.endtoend.environments import Environment, find_python
from tests.endtoend.test_browser import redraws
from tests.kit import SOURCES, save, solved_alone

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("colab")]
# From pip-freeze.txt in googlecolab/backend-info, late in 2026.
COLAB = """
    ipython==7.34.0 ipywidgets==7.7.1 ipykernel==6.17.1 jupyter_client==7.4.9 nbclient==0.10.4
    cryptography==50.0.2 networkx==3.7 pydantic==2.14.1 PyJWT==2.15.1 html5lib==1.1 nh3==0.3.7
    psutil==5.9.5 Jinja2==3.1.6 pytest==8.4.2 numpy==2.1.3
""".split()  # noqa: SIM905
CLASSIC_NOTEBOOK = ("notebook==6.5.7", "setuptools")  # a page for those widgets to be shown in


@pytest.fixture(scope="module")
def colab(tmp_path_factory):
    inside = Environment(tmp_path_factory.mktemp("colab") / "venv", find_python("3.13"))
    inside.install("pip", *COLAB, *CLASSIC_NOTEBOOK)
    return inside


@pytest.fixture(scope="module")
def served(colab, tmp_path_factory):
    home = tmp_path_factory.mktemp("content")
    command = [colab.python.with_name("jupyter-notebook"), "--allow-root"]
    command.append(f"--NotebookApp.token={lab.TOKEN}")
    with lab.jupyterlab(command, home, home) as url, lab.browser_page(height=1300) as page:
        yield page, url, home


@pytest.mark.sampled(10)
def test_it_runs_alone_and_its_widgets_redraw(colab, served, source):
    page, url, home = served
    path = save(home / source.name / source.path.name, solved_alone(source))
    before = colab.versions()
    page.goto(f"{url}/notebooks/{source.name}/{path.name}?token={lab.TOKEN}")
    page.wait_for_function("window.Jupyter?.notebook?.kernel?.info_reply?.status === 'ok'")
    page.wait_for_function("Jupyter.notebook.kernel.widget_manager")
    page.evaluate("Jupyter.notebook.set_autosave_interval(0); Jupyter.notebook.execute_all_cells()")
    end = page.locator(".output_error, .output_html:has-text('as you saved it')")
    expect(end.first).to_be_attached(timeout=400_000)
    assert page.locator(".output_error, .output_stderr").all_inner_texts() == []
    assert "Nothing to fix" in end.inner_text()
    assert page.get_by_text("2 of 2 on these checks").count() == len(source.tests)
    panels = page.locator(".authlab-panel").all()
    assert len(panels) >= 3
    for number, panel in enumerate(panels, start=1):
        lab.shoot(panel, "colab", f"{source.name}-{number:02}")
        assert redraws(panel), f"widget {number} did not change"
    assert page.get_by_text("The checker failed").count() == 0
    assert before.items() <= colab.versions().items()
    page.evaluate("Jupyter.notebook.session.delete(); window.onbeforeunload = null")


def test_an_untouched_one_installs_nothing_twice_and_keeps_a_learners_file(colab, tmp_path):
    source = SOURCES[1]
    path = save(tmp_path / source.path.name, solved_alone(source, {}))
    colab("jupyter", "execute", path, cwd=tmp_path)
    edited = (tmp_path / "given.py").read_text() + "# mine\n"
    (tmp_path / "given.py").write_text(edited)
    shutil.rmtree(tmp_path / ".authlab")
    colab("jupyter", "execute", "--inplace", path, cwd=tmp_path)
    outputs = json.loads(path.read_text())["cells"][0]["outputs"]
    assert "".join("".join(output["text"]) for output in outputs).splitlines() == [
        "Setting up the lesson in this folder.",
        "The lesson is ready. You do not need to reload the page.",
    ]
    assert (tmp_path / "given.py").read_text() == edited
