import pytest

from ls_tempura.demo.sample import sample_file
from ls_tempura.workspace.sources import open_source
from tests.web.support import server, settled


@pytest.fixture(scope="session")
def _sample_server(tmp_path_factory):
    with server() as (sources, client):
        live = sources.follow(open_source(str(sample_file(tmp_path_factory.mktemp("sample")))))
        client.base_url = client.base_url.join(f"/api/sources/{live.slug}/")
        yield live, client


@pytest.fixture
def live(_sample_server):
    """The sample, served and analysed. A test's verdicts are undone after it."""
    live, _ = _sample_server
    settled(live)
    yield live
    for action in live.source.history():
        if not action.undone:
            live.record(lambda source, id=action.id: source.undo(action=id))


@pytest.fixture
def api(_sample_server, live):
    """A client whose paths start from the sample's part of the API."""
    return _sample_server[1]
