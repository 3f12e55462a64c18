"""What does the operator say about who may use the API, and how much?"""

from pydantic_settings import BaseSettings


class AccountSettings(BaseSettings):
    pass
