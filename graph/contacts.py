"""Contacts become keyed hashes before anything is written."""

import re

import phonenumbers
import polars as pl

from graph.installation import Installation

# Exports spell a contact this way, and imports take it back as it is.
HASHED = "hash:"
_ALREADY_HASHED = re.compile(rf"{HASHED}([0-9a-f]{{32}})")
_PHONE_LIKE = re.compile(r"(?:tel:)?[\s(]*(\+?)((?:[\s()./\u2010-\u2015-]*\d){7,17})[\s)]*")
# Direction marks come along when a number is copied from a phone's address book.
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_PHONE_FIELD = re.compile(r"phone|mobile|msisdn|(\b|_)(tel|cell|number|caller|callee)(\b|_)")


def normalise(contact: str, region: str | None) -> str:
    """A phone number's digits from the country code on. Any other text stays as it is."""
    match = _PHONE_LIKE.fullmatch(_INVISIBLE.sub("", contact))
    if not match:
        return contact
    digits = re.sub(r"\D", "", match[2])
    spelling = f"+{digits}" if match[1] else digits if region else re.sub("^00", "+", digits)
    try:
        number = phonenumbers.parse(spelling, region)
    except phonenumbers.NumberParseException:
        return digits
    if not phonenumbers.is_possible_number(number):
        return digits
    # Without the plus, which spreadsheets drop.
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)[1:]


def contact_id(site: Installation, contact: str) -> str:
    if hashed := _ALREADY_HASHED.fullmatch(contact):
        return hashed[1]
    return site.secret.digest("contact", normalise(contact, site.settings.phone_region))


def contact_ids(site: Installation, contacts: pl.Series) -> pl.Series:
    distinct = contacts.drop_nulls().unique()
    ids = pl.Series([contact_id(site, contact) for contact in distinct], dtype=pl.String)
    return contacts.replace_strict(distinct, ids, default=None, return_dtype=pl.String)


def national_numbers(contacts: pl.Series) -> int:
    """How many are written as people write a number in their own country."""
    pattern = r"^(\(?0[1-9]|\(\d|\d{3}[ .-])[\d\s()./-]{6,}$"
    return int(contacts.unique().str.contains(pattern).sum())


def hide_numbers(site: Installation, extras: pl.Series) -> pl.Series:
    """Hash the phone numbers in columns that Vouch merely keeps, such as a second number."""
    pairs = extras.explode(empty_as_null=False).unique()
    hidden = {}
    for pair in pairs.filter(pairs.str.contains(r"=(.*\d){7}")):
        key, _, value = pair.partition("=")
        match = _PHONE_LIKE.fullmatch(_INVISIBLE.sub("", value))
        if match and (_PHONE_FIELD.search(key) or (match[1] and "." not in value)):
            hidden[pair] = f"{key}={HASHED}{contact_id(site, value)}"
    return extras.list.eval(pl.element().replace(hidden)) if hidden else extras
