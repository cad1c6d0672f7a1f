"""A small project for a real Label Studio, and what can be read back from it."""

from click.testing import CliRunner

from ls_tempura.cli import main

CITIES = "Paris London Berlin Madrid Rome Tokyo Boston Chicago Dublin Vienna Oslo Lima"
GENRES = "jazz rock blues reggae pop soul folk techno disco country punk metal"
QUERIES = {
    **{f"what is the weather in {city}": "weather" for city in CITIES.split()},
    **{f"play some {genre} music": "music" for genre in GENRES.split()},
    **{f"set a timer for {minutes} minutes": "timer" for minutes in range(2, 14)},
}
WRONG = "what is the weather in Rome"


def command(environment, name, project, *arguments, exit_codes=(0,)):
    words = [name, f"project:{project.id}", *map(str, arguments)]
    result = CliRunner().invoke(main, words, env=environment, catch_exceptions=False)
    assert result.exit_code in exit_codes, result.output
    return result


def content(project):
    kept = ("id", "result", "completed_by", "ground_truth", "was_cancelled")
    return {t["id"]: (t["data"], [[a[key] for key in kept] for a in t["annotations"]]) for t in project.tasks()}


def tabs(project):
    """Each tab's task ids, in the order that Label Studio shows them."""
    views = project.listed("dm/views/")
    pages = {view["data"]["title"]: project.studio.get("tasks/", view=view["id"], include="id") for view in views}
    assert len(pages) == len(views), "a tab is doubled"
    return {title: [task["id"] for task in page["tasks"]] for title, page in pages.items()}


def predictions(project):
    return sorted((p["task"], p["model_version"], *p["result"][0]["value"].values()) for p in project.predictions())
