"""What is stored of the ranking of a website's pages?"""

from datetime import datetime

from sitewarden.wire import Model


class Ranking(Model):
    website_id: int
    ranked_at: datetime
    pages: int
    links: int
