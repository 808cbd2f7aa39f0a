"""Tables whose rows belong together, and their models."""

from functools import cache

import numpy as np
import pandas as pd

import generator
from tests.tables import random

START = pd.Timestamp("2024-03-04")
YEARS = "2030-01-01..2033-12-31"


def counted(lengths):
    """For owners with so many rows: each row's owner, and its place from 0."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def lines():
    order, place = counted(random().integers(1, 6, 200))
    amount = random(1).lognormal(3, 1, len(order)).round(2)
    return {"order_id": 700 + order, "position": 10 * place + 10, "amount": amount}


def visits():
    rng = random()
    patient, _ = counted(lengths := rng.integers(2, 12, 150))
    days = np.concatenate([rng.integers(100) + rng.choice(60, length, replace=False) for length in lengths])
    dates = (START + pd.to_timedelta(days, "D")).date
    return {"patient_id": 100 + patient, "seen": dates, "pulse": rng.normal(70, 9, len(days)).round(1)}


def enrolments():
    rng = random()
    student, course = np.divmod(np.sort(rng.choice(150 * 60, 1200, replace=False)), 60)
    return {"student_id": 1000 + student, "course_id": 5000 + course, "mark": rng.normal(60, 9, 1200).round()}


def staff(count=300):
    """Shuffled, so that many stand before their managers. Few are managers."""
    rng = random()
    ids = np.array([f"E{number}" for number in rng.choice(90_000, count, replace=False) + 10_000])
    above = np.r_[-1, (np.arange(count - 1) // 12)]
    table = pd.DataFrame({"employee_id": ids, "manager_id": np.where(above < 0, None, ids[above])})
    pay = rng.lognormal(10 + np.isin(np.arange(count), above), 0.4).round(2)
    return table.assign(pay=pay).sample(frac=1, random_state=0)


def clicks():
    """Sessions that overlap, sorted by time. Each goes round three pages, between a login and a logout."""
    rng = random()
    session, step = counted(lengths := rng.integers(3, 10, 300))
    gaps = pd.Series(rng.integers(5, 200, len(step))).groupby(session).cumsum()
    at = START + pd.to_timedelta(rng.integers(30 * 86400, size=300)[session] + gaps, "s")
    page = np.array(["list", "item", "cart"])[(step + rng.integers(3, size=300)[session]) % 3]
    page = np.where(step == 0, "login", np.where(step == lengths[session] - 1, "logout", page))
    user = rng.integers(90, size=300)[session]
    table = pd.DataFrame({"at": at, "session_id": session, "user_id": user, "step": step + 1, "page": page})
    return table.assign(paid=user % 4 == 0, slow=rng.random(len(step)) < 0.2).sort_values("at")


def ledger():
    rng = random()
    account, _ = counted(rng.integers(20, 60, 12))
    cents, kind = rng.integers(100, 9000, len(account)), rng.choice(["in", "out"], len(account))
    balance = pd.Series(np.where(kind == "in", cents, -cents)).groupby(account).cumsum() + 50_000
    at = START + pd.to_timedelta(pd.Series(rng.integers(99, 10**6, len(kind))).groupby(account).cumsum(), "s")
    return {"account_id": account, "at": at, "kind": kind, "amount": cents / 100, "balance": balance / 100}


def readings(sensors=6, count=400, every="h"):
    level = pd.DataFrame(random().normal(size=(count + 50, sensors))).ewm(alpha=0.1).mean()[50:]
    at = pd.date_range(START, periods=count, freq=every).repeat(sensors)
    table = {"Messstelle": np.tile([f"S{n}" for n in range(sensors)], count), "at": at}
    return table | {"level": level.to_numpy().ravel().round(3)}


def source(make):
    return pd.DataFrame(make()).reset_index(drop=True)


@cache
def model(make, target=None):
    return generator.fit(source(make), target=target)


def grown(make, rows, target=None, **options):
    return model(make, target).sample(rows, **options).to_pandas()
