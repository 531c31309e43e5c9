import pytest

from benchmarks.faults.harness import run_faults

pytestmark = pytest.mark.servers


@pytest.mark.parametrize(("team", "faults"), [(False, 8), (True, 12)], ids=["one machine", "team"])
def test_no_answer_is_lost_or_doubled_through_one_fault_of_each_kind(tmp_path, backbone, team, faults):
    result = run_faults(tmp_path, backbone, team, 20 * faults, faults)
    assert len(result["faults"]) == faults
    assert result["edits"] > 0
    assert result["jobs"].keys() == {"done"}
