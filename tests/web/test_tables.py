import numpy as np
import pandas as pd
import pytest
from flask import Flask

from ls_tempura.web.api.tables import listing

CHANCE = np.random.default_rng(1)
TABLE = pd.DataFrame(
    {
        "row": range(3000),
        "text": CHANCE.integers(0, 500, 3000).astype(str),
        "rate": np.where(CHANCE.random(3000) < 0.5, np.nan, CHANCE.integers(0, 9, 3000)),
        "same": "",
    }
)


@pytest.mark.parametrize("sort", ["text", "-text", "rate", "-rate", "same"])
@pytest.mark.parametrize("offset", [0, 7, 2995])
def test_a_sorted_page_is_that_part_of_the_whole_sorted_list(sort, offset):
    with Flask(__name__).test_request_context(query_string={"sort": sort, "offset": offset, "limit": 5}):
        page = listing(TABLE).json
    whole = TABLE.sort_values(sort.lstrip("-"), ascending=sort[0] != "-", kind="stable")
    assert [row["row"] for row in page["rows"]] == whole["row"].tolist()[offset : offset + 5]
    assert (page["total"], page["offset"]) == (3000, offset)
