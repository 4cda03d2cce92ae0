"""Waivers across git branches: conflicts, differences and merges.

These modules need only the file's text. The merge driver runs inside `git merge` and uses no others, so they
must not import GitPython:

    changes         what changed between two versions of the file, by meaning
    collisions      the ways in which two sides' changes can collide
    crossings       changes to different waivers that defeat each other
    merge           the three-way merge; `merge_comments` is its part for comment lines

These ask git:

    repository      the file's versions and commits; `commits` and `patches` read what git prints
    compare         the file at two refs, and where they forked; `differences` and `overlay` build on it
    conflicts       the search for collisions: `open_branches` and `base_log` gather the facts, and
                    `against_base` and `between_branches` judge them
"""
