"""Waivers: the lines of waives.txt that excuse a test until its bug is fixed.

`file` reads them, `bugs` tells which bug each names, and `matching` which one applies to a test.
`adding` and `removing` each work out an `edit`, for the tests that `subjects` reads.
`check` finds what is wrong in a file, and `fix` mends some of that.
`audit` finds the waivers that can go, and `branches` compares and merges versions of the file.
"""
