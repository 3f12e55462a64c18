from tests.support.buckets import s3, s3_server  # noqa: F401
