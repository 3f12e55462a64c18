"""How much of a website's history is kept?"""

from sitewarden.wire import Input


class Retention(Input):
    pass
