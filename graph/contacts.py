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
_FIELD = r"phone|mobile|msisdn|(\b|_)(tel|cell|number|caller|callee|contact|to|from)(\b|_)"
_PHONE_FIELD = re.compile(_FIELD)
# International, national with a leading 0, or North American. Not a date or a coordinate.
_NUMBER = (
    r"\+\d(?:[ ()-]*\d){7,14}|\+\d{1,3}(?:\.\d{2,4}){3,5}"
    r"|\(?0[1-9](?:[ )]*\d){8,10}|0[1-9]\d{0,3}[.-]\d{3,4}[.-]?\d{3,4}"
    r"|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d$|\d\d?/\d\d?/\d{4}$")
_IN_TEXT = re.compile(rf"(?<![\w./-])(?:{_NUMBER})(?![\w:/-]|\.\d)")
_WORTH_A_LOOK = rf"{_NUMBER}|(?:{_FIELD})[^=]*=(?:.*\d){{7}}"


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
    pattern = r"^(\(?0[1-9]|\(\d|\d{3}[ .-])[\d\s()./-]{6,}$|^[2-9]\d{9}$"
    return int(contacts.unique().str.contains(pattern).sum())


def hide_numbers(site: Installation, extras: pl.Series) -> pl.Series:
    """Hash the phone numbers in columns that Vouch merely keeps, such as a second number."""
    pairs = extras.explode(empty_as_null=False)
    if pairs.is_empty():
        return extras
    pairs = pairs.unique()
    hidden = {}
    for pair in pairs.filter(pairs.str.contains(_WORTH_A_LOOK)):
        key, _, value = pair.partition("=")
        is_number = _PHONE_LIKE.fullmatch(_INVISIBLE.sub("", value)) and not _DATE.match(value)
        if is_number and _PHONE_FIELD.search(key):
            hidden[pair] = f"{key}={HASHED}{contact_id(site, value)}"
        elif (text := _without_numbers(site, value)) != value:
            hidden[pair] = f"{key}={text}"
    return extras.list.eval(pl.element().replace(hidden)) if hidden else extras


def hide_numbers_in_text(site: Installation, texts: pl.Series) -> pl.Series:
    distinct = texts.filter(texts.str.contains(r"\d{3}")).unique()
    hidden = {text: _without_numbers(site, text) for text in distinct}
    return texts.replace(hidden) if hidden else texts


def _without_numbers(site: Installation, text: str) -> str:
    return _IN_TEXT.sub(lambda number: HASHED + contact_id(site, number[0]), text)
