"""Times every feature through each interface that users call, at three sizes, on fresh skewed inputs.

python -m benchmarks.interfaces [--interface NAME ...] [--only WORD ...] [--sizes 2000 20000 200000]

A size is the number of opinions in a topic of each kind. There are a twentieth as many sources and
propositions, and a tenth as many experiences and terms. Each interface has a module, whose `cases` name what
is timed. `site` fills the database with what those cases ask for.
"""
