"""The route for customers."""

from pydantic import Field

from sitewarden.wire import Input, Model
from sitewarden_api.call import Call
from sitewarden_api.problems import Problem
from sitewarden_api.routing import Route


class CustomerInput(Input):
    name: str = Field(min_length=1, max_length=200)


class NewCustomer(Model):
    id: int
    name: str
    token: str = Field(repr=False)


async def create_customer(call: Call) -> NewCustomer:
    """Add a customer, as an administrator. This reply is the only one that shows its token."""
    if not call.is_admin:
        raise Problem(403, "only an administrator may add customers")
    name = (await call.body(CustomerInput)).name
    customer_id, token = await call.backend.catalog.customers.add(name)
    return NewCustomer(id=customer_id, name=name, token=token)


ROUTES = [Route("POST", "/customers", create_customer, 201, body=CustomerInput)]
