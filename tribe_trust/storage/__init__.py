"""All of this app's hand-written SQL, for the statements that would cost too much through the ORM.

Its functions take ids and give plain rows. What those mean is decided above, in `queries` and `services`.
The parts that know no table are in `common.db`.
"""
