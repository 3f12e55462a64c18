"""What does the operator say about the index?"""

from pydantic_settings import BaseSettings


class SearchSettings(BaseSettings):
    pass
