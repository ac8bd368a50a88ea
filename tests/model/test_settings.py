from dataclasses import asdict, replace

import pytest

from augment.discourse.errors import UserError
from augment.model.settings import PRESETS, Settings, configure, from_stored


def test_a_prior_correction_of_zero_is_a_choice():
    assert configure().for_rare_senses().prior_correction == 0.4
    assert configure("fast", {"prior_correction": "0"}).for_rare_senses().prior_correction == 0


def test_the_defaults_are_the_fast_preset():
    assert Settings() == configure("fast")


@pytest.mark.parametrize("preset", PRESETS)
def test_stored_settings_keep_the_meaning_that_they_had(preset):
    settings = configure(preset, {"prior_correction": 0})
    stored = asdict(settings)
    assert from_stored(stored) == settings
    del stored["revision"], stored["around"]
    assert from_stored(stored) == replace(settings, around=0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"epoch": 1}, "'epochs'"), ({"epochs": "-1"}, "epochs"), ({"loss": "mae"}, "costa-multi")],
)
def test_a_wrong_setting_is_named(changes, message):
    with pytest.raises(UserError, match=message):
        configure("fast", changes)
