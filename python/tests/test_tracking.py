"""Tracks and events of defects that are moved by construction."""

from fractions import Fraction

import numpy as np
import pytest
from ase import Atoms
from crystals import CELLS, ball, block, joined, shaken
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import nital

IRON = CELLS["bcc"].cell[0, 0]
#: Between two layers of both (1 -1 0) and (1 0 1).
ORIGIN = IRON * np.array([0.5, 0, 0])


def unit(vector):
    return np.array(vector) / np.linalg.norm(vector)


def slipped(atoms, *loops):
    """Each loop is a Burgers vector and the corners of a flat polygon, by which its one side moves against the other."""
    shifts = np.zeros((len(atoms), 3))
    for burgers, corners in loops:
        rays = [corner - atoms.positions for corner in corners]
        rays = [ray / np.linalg.norm(ray, axis=1, keepdims=True) for ray in rays]
        for second, third in zip(rays[1:-1], rays[2:], strict=True):
            # The solid angle of a triangle (Van Oosterom and Strackee 1983).
            sides = 1 + (rays[0] * second + second * third + third * rays[0]).sum(axis=1)
            angle = 2 * np.arctan2((rays[0] * np.cross(second, third)).sum(axis=1), sides)
            shifts -= np.outer(angle, burgers) / (4 * np.pi)
    return Atoms(atoms.symbols, atoms.positions + shifts, cell=atoms.cell, pbc=atoms.pbc)


def follow(frames, **options):
    """The atoms are shuffled and shaken anew in each frame."""
    mixed = [
        shaken(atoms[np.random.default_rng(seed).permutation(len(atoms))], 0.04, seed)
        for seed, atoms in enumerate(frames)
    ]
    return nital.crystal.detect(mixed, quiet=True, **options)


def of_kind(table, kind):
    rows = table.to_pandas()
    return rows[rows.kind == kind]


def total(names):
    """The sum of Burgers vectors such as `1/2[1 1 -1] + [1 0 0]`."""
    parts = [name.rstrip("]").split("[") for name in names.split(" + ")]
    return sum(Fraction(factor or 1) * np.array(indices.split(), dtype=int) for factor, indices in parts)


SLIP, NORMAL, ACROSS = unit([1, 1, 1]), unit([1, -1, 0]), unit([1, 1, -2])
BURGERS = IRON / 2 * np.array([1, 1, 1])


def in_plane(*corners, center=ORIGIN):
    """Their order turns by the right hand about the normal, whose side then moves by the Burgers vector."""
    return [center + along * SLIP + across * np.cross(NORMAL, SLIP) for along, across in corners]


def test_a_loop_arises_in_the_bulk_grows_and_shrinks_away():
    crystal, radii = ball("bcc", 40), [0, 12, 18, 24, 18, 12, 0, 0]
    circle = np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 24, endpoint=False)])
    found = follow([slipped(crystal, (BURGERS, in_plane(*radius * circle))) if radius else crystal for radius in radii])
    events = found.events
    assert list(zip(events["frame"], events["kind"], events["site"], strict=True)) == [
        (1, "nucleation", "bulk"),
        (6, "annihilation", "bulk"),
    ]
    assert np.abs([events[axis] for axis in "xyz"]).max() < 4
    (track,) = of_kind(found.tracks, "dislocation").itertuples()
    assert (track.birth, track.death, track.frames, track.time_unit) == (1, 6, 5, "frame")

    expected = np.pi * 24**2 * np.outer(BURGERS, NORMAL) / (len(crystal) * IRON**3 / 2)
    strain = found.plastic_strain
    assert strain["xx"][3] == pytest.approx(expected[0, 0], rel=0.1)
    assert strain["xz"][3] == pytest.approx((expected[0, 2] + expected[2, 0]) / 2, rel=0.1)
    assert abs(strain["xx"][-1]) < 0.05 * expected[0, 0]
    systems = found.slip_systems
    assert set(zip(systems["slip_plane"], systems["burgers"], strict=True)) == {("(1 -1 0)", "1/2[1 1 1]")}
    assert systems["shear"].max() == pytest.approx(np.linalg.norm(expected), rel=0.1)


def test_a_line_that_crosses_a_ball_sweeps_its_whole_section():
    crystal = ball("bcc", 30)
    places = [-60, -18, -6, 6, 18, 60]
    found = follow(
        [slipped(crystal, (BURGERS, in_plane((-900, -900), (x, -900), (x, 900), (-900, 900)))) for x in places],
        timestep=2,
    )
    events = found.events
    assert list(zip(events["kind"], events["site"], strict=True)) == [("nucleation", "surface"), ("exit", "surface")]
    (track,) = of_kind(found.tracks, "dislocation").itertuples()
    assert track.swept_area == pytest.approx(np.pi * 30**2, rel=0.1)
    assert (track.time_unit, track.birth_time, track.death_time) == ("ps", 2, 10)
    np.testing.assert_allclose([track.vx, track.vy, track.vz], 6 * SLIP, atol=0.3)
    np.testing.assert_allclose(found.dislocations["velocity"][1:].astype(float), 6, rtol=0.15)


def test_a_junction_conserves_the_burgers_vector():
    crystal, along = ball("bcc", 38), unit([1, 1, -1])

    def frame(gap, half):
        loops = []
        for burgers, normal in [([1, 1, 1], [1, -1, 0]), ([1, -1, -1], [1, 0, 1])]:
            away = np.cross(along, unit(normal))
            corners = [(0, 900), (-900, 600), (-half, gap), (half, gap), (900, 600)]
            loops.append((IRON / 2 * np.array(burgers), [ORIGIN + x * along + y * away for x, y in corners]))
        return slipped(crystal, *loops)

    found = follow([frame(12, 1), frame(8, 1), frame(0, 10), frame(0, 14), frame(0, 16)])
    (event,) = found.events.to_pandas().itertuples()
    assert (event.frame, event.kind, event.burgers_after.count("[")) == (2, "reaction", 1)
    assert list(total(event.burgers_before)) == list(total(event.burgers_after))
    lines = found.dislocations.to_pandas()
    assert sorted(lines.groupby("track").family.first()) == ["1/2<111>", "1/2<111>", "<100>"]
    assert set(map(int, event.tracks_before.split())) == set(lines[lines.frame == 0].track)


def test_a_screw_that_changes_its_plane_cross_slips():
    crystal, turn = ball("bcc", 36), Rotation.from_rotvec(SLIP * np.pi / 3)
    frames = []
    for first, second in [(-22, 0), (-16, 0), (-10, 0), (-4, 0), (-4, 6), (-4, 12), (-4, 18), (-4, 24)]:
        offsets = crystal.positions - ORIGIN - first * ACROSS - second * turn.apply(ACROSS)
        angles = np.arctan2(offsets @ NORMAL, offsets @ ACROSS)
        frames.append(Atoms(crystal.symbols, crystal.positions + np.outer(angles, BURGERS) / (2 * np.pi)))
    found = follow(frames)
    assert list(found.events["kind"]) == ["cross-slip"] and 4 <= found.events["frame"][0] <= 7
    assert len(set(found.dislocations["track"])) == 1 and len(set(found.slip_systems["slip_plane"])) >= 2


def split_screw(crystal, normal, place, width):
    """A screw along [1 -1 0] in copper, at a place in one of its planes and split into partials so far apart."""
    edge, line = CELLS["fcc"].cell[0, 0], unit([1, -1, 0])
    forward = np.cross(unit(normal), line)
    candidates = []
    for sign in (1, -1):
        positions = crystal.positions.copy()
        for side in (1, -1):
            offsets = crystal.positions - [edge / 4, edge / 4, 0] - (place + side * width / 2) * forward
            burgers = edge * (line / 8**0.5 + sign * side * forward / 24**0.5)
            positions += np.outer(np.arctan2(offsets @ unit(normal), offsets @ forward), burgers) / (2 * np.pi)
        candidates.append(positions)
    # In the wrong order, the partials put one layer right on top of the next.
    return Atoms(crystal.symbols, min(candidates, key=lambda positions: len(KDTree(positions).query_pairs(2.2))))


def test_partials_that_close_up_for_a_moment_keep_their_tracks_and_their_slip():
    crystal = ball("fcc", 36)
    widths = [16, 16, 0, 16, 0, 0, 16]
    found = follow([split_screw(crystal, [1, 1, 1], 3 * step - 9, width) for step, width in enumerate(widths)])
    tracks = of_kind(found.tracks, "dislocation")
    assert list(tracks[tracks.family == "1/6<112>"].frames) == [4, 4] and len(found.events["kind"]) == 0
    steady = follow([split_screw(crystal, [1, 1, 1], place, 16) for place in (-9, -3, 3, 9)])
    ours, theirs = (np.array(each.summary["plastic_strain"]) for each in (found, steady))
    assert np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(theirs)


@pytest.mark.parametrize("is_seen_closed", [True, False])
def test_partials_that_open_on_another_plane_have_cross_slipped(is_seen_closed):
    crystal = ball("fcc", 32)
    states = [([1, 1, 1], 14)] * 2 + [([1, 1, 1], 0)] * is_seen_closed + [([1, 1, -1], 14)] * 2
    events = follow([split_screw(crystal, normal, 0, width) for normal, width in states]).events.to_pandas()
    assert list(events.kind) == ["reaction"] * is_seen_closed + ["cross-slip"]
    assert all(list(total(event.burgers_before)) == list(total(event.burgers_after)) for event in events.itertuples())


def test_a_grain_that_turns_keeps_its_axes_and_a_line_its_name():
    line = slipped(ball("bcc", 26), (BURGERS, in_plane((-900, -900), (0, -900), (0, 900), (-900, 900))))
    turns = [Rotation.from_rotvec(NORMAL * np.radians(angle)) for angle in range(0, 130, 10)]
    found = follow([Atoms(line.symbols, turn.apply(line.positions)) for turn in turns], properties=["orientation"])
    lines, grains = found.dislocations, found.grains
    assert len(set(zip(lines["track"], lines["burgers"], lines["slip_plane"], strict=True))) == 1
    assert set(grains["track"]) == {1}
    orientations = Rotation.from_quat(np.column_stack([grains[part] for part in ("qx", "qy", "qz", "qw")]))
    assert np.degrees((orientations * Rotation.concatenate(turns).inv()).magnitude()).max() < 3
    last = found.frames[-1]
    assert np.median(last["qw"][last["class"] == 3]) == pytest.approx(grains["qw"][-1], abs=0.02)


def test_a_grain_keeps_its_track_as_it_becomes_the_larger():
    lower, upper = ball("fcc", 30), ball("fcc", 30, Rotation.from_euler("xyz", [10, 25, 40], degrees=True))
    frames = []
    for height in (-9, -3, 3, 9):
        halves = [Atoms(atoms.symbols, atoms.positions - [0, 0, height]) for atoms in (lower, upper)]
        frames.append(joined(*halves))
        frames[-1].positions += [0, 0, height]
    grains = follow(frames).grains.to_pandas()
    own = grains[grains.qw > 0.999]
    assert list(own.id) == [2, 2, 1, 1] and set(own.track) == {2} and set(grains.track) == {1, 2}


def test_vacancies_are_followed_across_the_cell_and_until_they_join():
    crystal = block("bcc", 28)

    def without(*sites):
        rows = [np.linalg.norm(crystal.positions - IRON * (np.array(site) % 10), axis=1).argmin() for site in sites]
        return crystal[np.setdiff1d(np.arange(len(crystal)), rows)]

    found = follow(
        [without((8 + step, 0, 0), (2, 5, 5), (min(7 - step, 7) if step < 4 else 3, 5, 5)) for step in range(5)]
    )
    tracks = of_kind(found.tracks, "vacancy")
    assert len(tracks) == 3 and sorted(tracks["size"]) == [1, 1, 2] and list(tracks.death.dropna()) == [4]
    assert tracks.vx.max() == pytest.approx(IRON, rel=0.03)
    assert len(set(found.defects["track"])) == 3
