"""What does the operator say about where bodies are kept, and for how long?"""

from pydantic_settings import BaseSettings


class StorageSettings(BaseSettings):
    pass
