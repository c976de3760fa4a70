import pytest

from hifrelay.base.errors import InputError
from hifrelay.codegen.export import export_library
from hifrelay.codegen.library import library_sources
from hifrelay.codegen.model import load_model
from tests.codegen.classifiers.test_hand_edits import CLASSIFIERS, load
from tests.hil.rig import table_model


def test_a_new_export_leaves_nothing_of_the_old_and_all_of_the_users(tmp_path):
    export_library(load_model(), tmp_path)
    (tmp_path / "hif_mine.c").write_text("mine")
    files = export_library(table_model(2), tmp_path)
    assert set(tmp_path.iterdir()) == {*files, tmp_path / "hif_mine.c"}


def test_a_prefix_renames_the_code_and_not_the_users_classes():
    model = table_model(2).replace(classes=("normal", "hif_dry"))
    sources = library_sources(model, prefix="east")
    assert "void east_classify(" in sources["east_classifier.c"]
    assert "hif_dry" in sources["east_classifier.c"]
    assert "hif_" not in "".join([*sources, *sources.values()]).lower().replace("hif_dry", "")


@pytest.mark.parametrize("prefix", ["", "East", "1st", "a-b", "../up", "east\n", "é", "a" * 32])
def test_a_prefix_that_is_no_c_name_is_refused(prefix):
    with pytest.raises(InputError, match="use lower-case letters"):
        library_sources(table_model(2), prefix=prefix)


def test_a_prefix_that_would_merge_two_names_is_refused(tmp_path):
    with pytest.raises(InputError, match="already has a split_feature"):
        library_sources(load(tmp_path, CLASSIFIERS["boosted"]), prefix="split")
