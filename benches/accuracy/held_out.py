"""Ten real tables that had no say in kbann's defaults. Each function credits its table's source.

Their theories were written before any label was read. Tune nothing on them, and never change a theory.
"""

import pandas as pd

from sources import FIVE_YEARS, THREE_YEARS, cut, event_within, from_r


def arrests() -> pd.DataFrame:
    """The Toronto Star, by way of Michael Friendly."""
    table = from_r("carData", "Arrests")
    return cut(table, "held", table["released"] == "No", drop="released")


def birth_weight() -> pd.DataFrame:
    """North Carolina State Center for Health and Environmental Statistics, 2001; John Holcomb."""
    table = from_r("Stat2Data", "NCbirths")
    return cut(table, "low", table["low"] == 1, drop="id race_mom hisp_mom birth_weight_oz birth_weight_gm premie")


def credit_card() -> pd.DataFrame:
    """Greene (2003), Econometric Analysis. Spending on the card is left out, because it follows the decision."""
    table = from_r("AER", "CreditCard")
    return cut(table, "card", table["card"] == "yes", drop="share expenditure")


def crop_insurance() -> pd.DataFrame:
    """Cai, de Janvry and Sadoulet (2015). Farmers share villages."""
    table = from_r("causaldata", "social_insure").rename(columns={"default": "default_is_to_buy"})
    return cut(table, "takeup", table["takeup_survey"] == 1, drop="address village takeup_survey")


def dengue() -> pd.DataFrame:
    """Hales, de Wet, Maindonald and Woodward (2002). Neighbouring regions are alike."""
    table = from_r("DAAG", "dengue")
    return cut(table, "dengue", table["no_yes"] == 1, drop="no_yes")


def hawks() -> pd.DataFrame:
    """Bob Black and students, Cornell College. The measurements that were taken of nearly every bird are kept."""
    table = from_r("Stat2Data", "Hawks")
    return cut(table[["month", "age", "wing", "weight", "culmen", "hallux", "tail", "species"]], "species")


def light_chain() -> pd.DataFrame:
    """Dispenzieri, Therneau and others (2012), Mayo Clinic."""
    table = from_r("survival", "flchain")
    died = event_within(FIVE_YEARS, table["futime"], table["death"] == 1)
    return cut(table, "died_5y", died, drop="sample_yr futime death chapter")


def math_course() -> pd.DataFrame:
    """A liberal arts college, by way of the R package Stat2Data. A score or a class size of 0 is a gap."""
    table = from_r("Stat2Data", "MathPlacement").replace(dict.fromkeys(["psatm", "size", "gpaadj"], 0), float("nan"))
    succeeded = table["course_success"].dropna() == 1
    return cut(table.astype({"course": str}), "course_success", succeeded, drop="student recommends grade")


def vote_1992() -> pd.DataFrame:
    """American National Election Studies; Alvarez and Nagler (1995)."""
    return cut(from_r("pscl", "vote92"), "vote")


def wilms() -> pd.DataFrame:
    """National Wilms Tumor Study; Breslow and Chatterjee (1999)."""
    table = from_r("survival", "nwtco")
    relapsed = event_within(THREE_YEARS, table["edrel"], table["rel"] == 1)
    return cut(table, "relapse_3y", relapsed, drop="seqno rel edrel in_subcohort")


TABLES = [arrests, birth_weight, credit_card, crop_insurance, dengue, hawks, light_chain, math_course, vote_1992, wilms]
