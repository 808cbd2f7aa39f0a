import numpy as np
import pyarrow as pa
import pytest


@pytest.fixture(scope="session")
def orders():
    """Makes independent samples of one population, which has a key, dependent columns and two rules."""

    def make(rows, seed, first=0):
        random = np.random.default_rng(seed)
        city = random.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1])
        weight = random.gamma(4, 1 + city).round(2)
        placed = np.datetime64("2024-01-01") + random.integers(0, 100, rows)
        return pa.table(
            {
                "order_id": np.arange(first, first + rows),
                "city": np.array(["Lyon", "Paris", "Porto", "Lisbon"])[city],
                "country": np.array(["France", "Portugal"])[city // 2],
                "weight": weight,
                "price": (weight * random.uniform(0.2, 3, rows)).round(2),
                "items": random.integers(1, 30, rows),
                "placed": placed,
                "shipped": placed + random.integers(0, 9, rows),
            }
        )

    return make


@pytest.fixture(scope="session")
def source(orders):
    return orders(1_000, seed=1)


@pytest.fixture(scope="session")
def changed():
    def change(table, **columns):
        return pa.table({**dict(zip(table.column_names, table.columns, strict=True)), **columns})

    return change


@pytest.fixture(scope="session")
def shop():
    """Makes independent databases of one population, with a lookup table and rules across tables."""

    def make(customers, seed):
        random = np.random.default_rng(seed)
        wealth, region = random.gamma(3, 10, customers).round(1), random.integers(1, 5, customers)
        joined = np.datetime64("2023-01-01") + random.integers(0, 300, customers)
        buyer = np.repeat(np.arange(customers), random.geometric(0.3, customers) - 1)
        sizes = random.integers(1, 5, len(buyer))
        order = np.repeat(np.arange(len(buyer)), sizes)
        amount = (wealth[buyer][order] * random.uniform(0.8, 1.2, len(order))).round(2)
        tables = {
            "regions": {"region_id": [1, 2, 3, 4], "name": ["North", "South", "East", "West"]},
            "customers": {
                "customer_id": np.arange(1, customers + 1),
                "region_id": region,
                "wealth": wealth,
                "joined": joined,
            },
            "orders": {
                "order_id": np.arange(1, len(buyer) + 1),
                "customer_id": buyer + 1,
                "placed": joined[buyer] + random.integers(0, 200, len(buyer)),
                "total": np.bincount(order, amount).round(2),
            },
            "lines": {
                "order_id": order + 1,
                "line_no": np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes) + 1,
                "amount": amount,
            },
        }
        return {name: pa.table(columns) for name, columns in tables.items()}

    return make


@pytest.fixture(scope="session")
def real(shop):
    return shop(600, seed=1)
