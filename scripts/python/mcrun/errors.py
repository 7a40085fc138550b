"""An exception for each of the program's exit statuses."""

import mcpost


class Error(mcpost.Error):
    """Its text is mcrun's message."""


class SamplingError(Error):
    """The sampling broke down, or a mean field or a relaxation did not converge."""


class InputError(Error, ValueError):
    """A fault in the calculation, or in a file that it names."""


class OutOfMemoryError(Error, MemoryError):
    """The walkers or the tables do not fit."""


class DeviceError(Error):
    """The GPU is missing or failed."""


class OutputError(Error):
    """A file cannot be written."""


class Stopped(Error):
    """A time limit or a STOP file ended the run early. It goes on with resume=True."""


class RunWarning(UserWarning):
    """One of the log's warnings."""


BY_STATUS: dict[int, type[Error]] = {
    1: SamplingError,
    2: InputError,
    3: OutOfMemoryError,
    4: DeviceError,
    5: OutputError,
    75: Stopped,
}
