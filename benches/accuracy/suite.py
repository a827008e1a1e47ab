"""The suite: 24 real tables, on which kbann's defaults were chosen. Each function credits its table's source.

Codes and ordered categories have the types that their theories declare, so that the peers know as much as kbann.
"""

import pandas as pd

from sources import FIVE_YEARS, THREE_YEARS, cut, event_within, from_keel, from_r, ordered, snake_case


def beps() -> pd.DataFrame:
    """British Election Panel Study; Fox and Andersen (2006)."""
    return cut(from_r("carData", "BEPS"), "vote")


def caravan() -> pd.DataFrame:
    """Van der Putten and van Someren (2000), CoIL Challenge; Sentient Machine Research.

    The theory's author took the columns' meanings from memory of the CoIL dictionary.
    """
    table = from_r("ISLR", "Caravan").astype({"moshoofd": str})
    return cut(table, "purchase", table["purchase"] == "Yes")


def charity() -> pd.DataFrame:
    """Franses and Paap (2001)."""
    table = from_r("wooldridge", "charity")
    return cut(table, "respond", table["respond"] == 1, drop="gift")


def chile() -> pd.DataFrame:
    """FLACSO/Chile; Fox (2016)."""
    return cut(from_r("carData", "Chile"), "vote")


def colon() -> pd.DataFrame:
    """Laurie and others (1989); Moertel and others (1990). Only each patient's record of recurrence is kept."""
    table = from_r("survival", "colon").query("etype == 1")
    recurred = event_within(FIVE_YEARS, table["time"], table["status"] == 1)
    return cut(table, "recurrence_5y", recurred, drop="id study time status etype")


def credit_data() -> pd.DataFrame:
    """Lluís A. Belanche Muñoz, by way of Gaston Sanchez."""
    return cut(from_r("modeldata", "credit_data"), "status")


def diamond_cut() -> pd.DataFrame:
    """Wickham, ggplot2. A size of 0 is a gap."""
    table = from_r("ggplot2", "diamonds").replace({size: {0: float("nan")} for size in "xyz"})
    grades = {"color": ordered("J I H G F E D"), "clarity": ordered("I1 SI2 SI1 VS2 VS1 VVS2 VVS1 IF")}
    return cut(table.astype(grades), "cut")


def gbsg() -> pd.DataFrame:
    """German Breast Cancer Study Group; Royston and Altman (2013). A death counts as a relapse."""
    table = from_r("survival", "gbsg")
    relapsed = event_within(THREE_YEARS, table["rfstime"], table["status"] == 1)
    return cut(table, "relapse_3y", relapsed, drop="pid rfstime status")


def gunnels() -> pd.DataFrame:
    """Jake Shorty, Bowdoin College."""
    table = from_r("Stat2Data", "Gunnels").astype({"subst": str})
    return cut(table, "gunnel", table["gunnel"] == 1)


def health_insurance() -> pd.DataFrame:
    """Medical Expenditure Panel Survey 1996; Perry and Rosen (2004)."""
    table = from_r("AER", "HealthInsurance")
    return cut(table, "insurance", table["insurance"] == "yes")


def indo_rct() -> pd.DataFrame:
    """Elmunzer, Higgins and others (2012), NEJM 366:1414. `risk` is left out because it is the trial's own score."""
    table = from_r("medicaldata", "indo_rct").replace("NA_NA", None)
    # Each level starts with its code, as in `1_yes`.
    table = table.map(lambda cell: snake_case(cell[2:]) if isinstance(cell, str) else cell)
    return cut(table, "outcome", table["outcome"] == "yes", drop="id bleed risk")


def labour_1975() -> pd.DataFrame:
    """Mroz (1987). `other_income` is the family's income less the wife's earnings."""
    table = from_r("AER", "PSID1976")
    table["other_income"] = (table["fincome"] - table["hours"] * table["wage"]).round()
    return cut(table, "participation", table["participation"] == "yes", drop="hours wage repwage fincome tax")


def leafshape() -> pd.DataFrame:
    """King and Maindonald (1999)."""
    table = from_r("DAAG", "leafshape")
    return cut(table, "arch", table["arch"].map({0: "plagiotropic", 1: "orthotropic"}), drop="logwid logpet loglen")


def lending_club() -> pd.DataFrame:
    """Lending Club Statistics, first quarter of 2016. Employment is in years, and the term in months."""
    table = from_r("modeldata", "lending_club")
    years = table["emp_length"].str.removeprefix("emp_").replace({"lt_1": "0", "ge_10": "10", "unk": "nan"})
    table = table.assign(emp_length=years.astype(float), term=table["term"].str.removeprefix("term_").astype(int))
    grades = ordered(" ".join(letter + digit for letter in "ABCDEFG" for digit in "12345"))
    return cut(table.astype({"sub_grade": grades}), "class")


def nass_crash() -> pd.DataFrame:
    """NHTSA's NASS CDS; Meyer and Finney (2005). One driver is drawn from each crash."""
    table = from_r("DAAG", "nassCDS").query("occ_role == 'driver'").rename(columns={"age_ofocc": "age"})
    table["crash"] = table["caseid"].str.rsplit(":", n=1).str[0]
    table["vehicle_age"] = table["yearacc"] - table["year_veh"]
    table = table.sample(frac=1, random_state=0).drop_duplicates(["yearacc", "crash"]).sort_index()
    injuries = table["inj_severity"].map({0: "minor", 1: "minor", 2: "minor", 3: "serious", 4: "fatal"})
    table = table.astype({"dvcat": ordered("1-9km/h 10-24 25-39 40-54 55+")})
    return cut(table, "injury", injuries, drop="weight dead yearacc year_veh occ_role inj_severity caseid crash")


def nhefs() -> pd.DataFrame:
    """NHANES I Epidemiologic Follow-up Study; Hernán and Robins, Causal Inference. The inputs are those of 1971."""
    questions = ["hbp", "diabetes", "pica", "hbpmed", "boweltrouble", "alcoholpy", "birthcontrol"]
    codes_for_missing = dict.fromkeys(questions, 2) | {"alcoholfreq": 5}
    table = from_r("causaldata", "nhefs").replace(codes_for_missing, float("nan"))
    later = (
        "seqn id qsmk yrdth modth dadth sbp dbp wt82 wt82_71 birthplace smkintensity82_71 hightax82 price71 price82 "
        "tax71 tax82 price71_82 tax71_82 censored older"
    )
    return cut(table.astype({"marital": str, "alcoholtype": str}), "death", table["death"] == 1, drop=later)


def orange_juice() -> pd.DataFrame:
    """Stine, Foster and Waterman (1998). Rows are purchases, and customers repeat."""
    return cut(from_r("ISLR", "OJ").astype({"store": str}), "purchase", drop="weekof_purchase store_id")


def pbc() -> pd.DataFrame:
    """Mayo Clinic; Therneau and Grambsch (2000). The theory's Mayo score was fitted on 312 of the study's patients."""
    table = from_r("survival", "pbc")
    return cut(table, "died_5y", event_within(FIVE_YEARS, table["time"], table["status"] == 2), drop="id time status")


def recid() -> pd.DataFrame:
    """Chung, Schmidt and Witte (1991). Age is in years."""
    table = from_r("wooldridge", "recid")
    table["age"] = (table["age"] / 12).round(1)
    returned = event_within(60, table["durat"], table["cens"] == 0)
    return cut(table, "returned_5y", returned, drop="follow durat cens ldurat")


def rotterdam() -> pd.DataFrame:
    """Rotterdam tumour bank; Royston and Altman (2013)."""
    table = from_r("survival", "rotterdam").astype({"size": ordered("<=20 20-50 >50")})
    relapsed = event_within(FIVE_YEARS, table["rtime"], table["recur"] == 1)
    return cut(table, "relapse_5y", relapsed, drop="pid year rtime recur dtime death")


def school_track() -> pd.DataFrame:
    """German Socio-Economic Panel; Winkelmann and Boes (2009). Siblings may occur."""
    return cut(from_r("AER", "GSOEP9402"), "school", drop="birthyear year")


def segment() -> pd.DataFrame:
    """Vision Group, University of Massachusetts; Statlog. Rows are patches of seven photographs, and some repeat.

    The package has no documentation, so the credit and the columns' names are from memory of the UCI page.
    """
    columns = (
        "col row pixels short_line_5 short_line_2 vedge_mean vedge_sd hedge_mean hedge_sd intensity red blue green "
        "exred exblue exgreen value saturation hue surface"
    )
    table = from_keel("segment", columns)
    surfaces = ["brickface", "sky", "foliage", "cement", "window", "path", "grass"]
    return cut(table, "surface", table["surface"].map(dict(enumerate(surfaces, 1))), drop="pixels")


def spam7() -> pd.DataFrame:
    """George Forman, Hewlett-Packard Laboratories."""
    table = from_r("DAAG", "spam7")
    return cut(table, "yesno", table["yesno"] == "y")


def vehicle() -> pd.DataFrame:
    """Siebert (1987), Turing Institute; Statlog. Rows are views of four model vehicles.

    The package has no documentation, so the credit and the columns' names are from memory of the UCI page.
    """
    columns = (
        "compactness circularity distance_circularity radius_ratio axis_aspect_ratio max_length_aspect_ratio "
        "scatter_ratio elongatedness axis_rectangularity max_length_rectangularity variance_major variance_minor "
        "gyration skew_major skew_minor kurtosis_minor kurtosis_major hollows_ratio vehicle"
    )
    return cut(from_keel("vehicle", columns), "vehicle")


TABLES = [
    *(credit_data, lending_club),
    *(colon, gbsg, indo_rct, nass_crash, nhefs, pbc, rotterdam),
    *(caravan, charity, orange_juice, spam7),
    *(beps, chile, health_insurance, labour_1975, recid, school_track),
    *(diamond_cut, gunnels, leafshape, segment, vehicle),
]
