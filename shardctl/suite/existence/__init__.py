"""Whether a test exists, told from its files or from a collection. Every doubt counts for the test.

Two classes answer: `source_tree.SourceTree` reads files and imports nothing, and `collected.CollectedTests`
adds what pytest found. They draw on the other modules:

    files        which paths are in this checkout
    gaps         which absent paths a complete checkout may have
    outline      the classes and functions that a file shows at a glance
    plugins      the conftests and plugins that may act on a file
    installed    the plugins that are installed here
    contents     which files and folders hold no test
    misnomers    which names can stand for no test
    definitions  proof that a module cannot define a name
    cases        proof that a function has the same cases on every machine
    syntax       what those two proofs need to know about syntax trees
"""
