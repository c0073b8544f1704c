"""Getting at the error that nurseries have wrapped."""


def first_cause(error: BaseException) -> BaseException:
    """The first error inside an exception group, at any depth, or else the error itself."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
