from serve.conftest import trained

__all__ = ["trained"]
