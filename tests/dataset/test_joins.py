import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from tests.dataset.test_values import said
from tests.tables.saving import save_xlsx
from whyfun import InputError, Study
from whyfun.dataset import load_dataset

LOG = "id,player,speed,fun\n1,a,1,1\n2,a,2,2\n3,b,3,3\n4,c,4,4\n"
AGED = {"player": "player", "traits": {"age": {}}}


def test_files_of_one_shape_stack_and_keep_their_own_rows_and_marks(read):
    first = "speed,size,age,fun\n1.234,1,9,1\n2,2,9,2\n3,3,9,3\n"
    data = read(
        first,
        "Fun;Size;Speed\n4;0,5;1.234\n5;0,5;x\n",
        parameters={"speed": {}, "size": {}},
        traits={"age": {}},
    )
    assert_array_equal(data.values[:, 0, 0], [1.234, 2, 3, 1234, nan])
    assert said(data, 'b.csv, column "Speed"', "row 3")
    assert said(data, 'No column "age" in "b.csv"')


@pytest.mark.parametrize("order", [1, -1])
def test_a_questionnaire_joins_on_the_player_and_unmatched_keys_are_named(read, order):
    data = read(*[LOG, "id,Player,age\n1,B,20\n2,a,30\n3,z@example.org,40\n"][::order], **AGED)
    assert_array_equal(data.values[:, 0, 1], [30, 30, 20, nan])
    assert said(data, "row 5", '"c" matches nothing')
    assert said(data, "row 4", '"z...@example.org" matches nothing')


def test_keys_whose_headers_differ_must_be_named(read):
    survey = "id,Code,age\n1,c,20\n2,b,30\n3,a,40\n"
    with pytest.raises(InputError, match=r"no column joins it.*join = "):
        read(LOG, survey, **AGED)
    data = read(LOG, survey, **AGED, join=[["player", "Code"]])
    assert data.values[:, 0, 1].tolist() == [40, 40, 30, 20]


def test_a_repeated_key_never_multiplies_rows(read):
    data = read(LOG, "player,age\na,20\na,21\nb,30\nb,30\nc,40\n", **AGED)
    assert_array_equal(data.values[:, 0, 1], [nan, nan, 30, 40])
    assert said(data, "b.csv, rows 2, 3", 'share the key "a"')
    with pytest.raises(InputError, match="would multiply the rows"):
        read(LOG, "player,age\na,20\na,21\nb,30\nb,31\n", **AGED)


def test_keys_that_lost_their_zeros_are_not_guessed(read):
    with pytest.raises(InputError, match="no key matches"):
        read("player,speed,fun\n007,1,1\n008,2,2\n", "player,age\n7,20\n8,30\n", **AGED)


def test_a_log_joins_on_as_many_columns_as_it_takes_and_levels_join_the_log(read):
    answers = "player,round,fun\na,1,1\na,2,2\nb,1,3\n"
    log = "player,round,level,deaths\nb,1,cave,7\na,2,cave,8\na,1,city,9\n"
    levels = "level,speed\ncity,0.5\ncave,1.5\n"
    data = read(levels, answers, log, player="player", telemetry={"deaths": {}})
    assert data.values[:, 0].tolist() == [[0.5, 9], [1.5, 8], [1.5, 7]]


def test_tables_that_contradict_each_other_are_not_believed(read):
    log = "player,speed\n" + "".join(f"p{n},{n}\n" for n in range(6))
    survey = "player,speed,age,fun\n" + "".join(f"p{n},{n or 9},20,{n}\n" for n in range(6))
    log = log.replace("speed", "speed,deaths").replace("\np", ",1\np").replace("deaths,1", "deaths")
    data = read(log, survey, **AGED, telemetry={"deaths": {}})
    assert_array_equal(data.values[:2, 0, 0], [nan, 1])
    assert said(data, "a.csv", "row 2", "at odds with b.csv")


def test_a_workbooks_sheets_join_and_its_summary_is_not_data(tmp_path):
    sheets = {
        "Summary": [["speed", "fun"], [2.5, 2.5]],
        "Log": [["when", "player", "speed", "fun"], ["May", "a", 1, 1], ["May", "b", 4, 4]],
        "People": [["player", "age"], ["b", 20], ["a", 30]],
    }
    study = Study(parameters={"speed": {}}, outcomes={"fun": {}}, **AGED)
    data = load_dataset(save_xlsx(tmp_path / "t.xlsx", sheets), study)
    assert data.values[:, 0].tolist() == [[1, 30], [4, 20]]
    assert said(data, 'sheet "Summary" was not used')
