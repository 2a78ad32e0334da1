"""Against a loopback server that follows Open-Meteo's documentation and source. The places are constructed."""

import itertools
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.test_waiting import stall
from toolcall_lab import connect, open_meteo
from weather_tool import get_current_weather, get_forecast

PARIS = {"name": "Paris", "latitude": 48.85, "longitude": 2.35, "population": 2_100_000}
FRANCE = PARIS | {"country": "France", "country_code": "FR", "admin1": "Île-de-France"}
TEXAS = PARIS | {"country": "United States", "country_code": "US", "admin1": "Texas", "population": 24_000}
NOW = {"current": {"temperature_2m": 0.0, "weather_code": 0}}


@pytest.fixture
def meteo(live, monkeypatch):
    monkeypatch.setenv("TOOLCALL_WEATHER", "open-meteo")
    monkeypatch.setattr(open_meteo, "GEOCODING_URL", live.url + "/v1/search")
    monkeypatch.setattr(open_meteo, "FORECAST_URL", live.url + "/v1/forecast")
    return live


def query(request):
    return dict(parse_qsl(urlsplit(request.path).query))


# name | Chinese name | another name | feature code | country | state | Chinese state | population
GAZETTEER = """
Paris|巴黎||PPLC|FR|Île-de-France||2100000
Paris|||PPLA2|US|Texas||24000
Paris|||PPLA2|US|Tennessee||10000
Porto|||PPLA|PT|Porto||250000
Porto Alegre|||PPLA|BR|Rio Grande do Sul||1370000
Portland|||PPLA2|US|Oregon||650000
Portland|||PPLA2|US|Maine||66000
Port of Spain|||PPLC|TT|Port of Spain||49000
Tunisia|||PCLI|TN|||11500000
Tunis|||PPLC|TN|Tunis Governorate||690000
Singapore|新加坡||PCLI|SG|||5600000
Singapore|新加坡||PPLC|SG|||3500000
China|中国||PCLI|CN|||1400000000
China|||PPL|MX|Nuevo León||9000
Mexico|||PCLI|MX|||126000000
Mexico|||PPL|PH|Central Luzon||150000
Mexico City|||PPLC|MX|Mexico City||12000000
Texas|||PPL|AU|Queensland||900
Dubai|||PPLA|AE|Dubai||3400000
Prague|||PPLC|CZ|Prague||1100000
Prague|||PPL|US|Oklahoma||2400
Seoul|首尔特别市||PPLC|KR|Seoul||10000000
Hong Kong|香港||PPLC|HK|||7000000
Frankfurt|||PPL|DE|Bavaria||0
Frankfurt am Main|||PPLA3|DE|Hesse||650000
Munich||München|PPLA|DE|Bavaria||1260000
Bernau|||PPL|DE|Brandenburg||34000
Bengaluru||Bangalore|PPLA|IN|Karnataka||8400000
Richmond|||PPL|CA|British Columbia||200000
Richmond|||PPL|US|California||110000
London|倫敦||PPLC|GB|England|英格兰|8900000
London|伦敦||PPL|CA|Ontario|安大略|420000
London|||PPL|US|California||1800
Carson|||PPL|US|California||93000
Carson City|||PPLA|US|Nevada||58000
New York|紐約市|New York City|PPL|US|New York||8800000
Washington|||PPLC|US|District of Columbia||690000
Washington|||PPL|US|Pennsylvania||13000
Saint Petersburg|||PPLA|RU|St.-Petersburg||5300000
St. Petersburg|||PPL|US|Florida||257000
Xi’an|西安||PPLA|CN|Shaanxi|陕西|9600000
Tokyo|東京||PPLC|JP|Tokyo|东京都|9700000
Dongjing|东京||PPL|CN|Jiangsu|江苏|0
Shenzhen|深圳||PPLA2|CN|Guangdong|广东|17000000
Luoyang|洛阳市||PPLA2|CN|Henan|河南|1400000
Luoyang|洛阳||PPLA4|CN|Fujian|福建省|0
Xiamen|厦门市||PPLA2|CN|Fujian|福建省|4600000
Jilin|吉林市||PPLA2|CN|Jilin|吉林|1900000
Chaoyang|朝阳||PPLA2|CN|Liaoning|辽宁|410000
Chaoyang|朝阳区||PPLA3|CN|Beijing|北京市|0
Ürümqi|乌鲁木齐市||PPLA|CN|Xinjiang|新疆|3000000
Dali|大里||PPL|CN|Hebei|河北|0
"""


@pytest.fixture
def gazetteer(meteo):
    """A search by the rules in Open-Meteo's source: by prefix, but exact for two characters, in one language."""

    def answer(_body):
        asked = query(meteo.requests[-1])
        if "name" not in asked:
            return NOW, 200, {}
        wanted, chinese, results = asked["name"].lower(), asked["language"] == "zh", []
        for row in GAZETTEER.strip().splitlines():
            name, zh_name, other, kind, country, state, zh_state, population = row.split("|")
            names = [name.lower(), other.lower(), zh_name if chinese else ""]
            if any(known == wanted or (len(wanted) > 2 and known.startswith(wanted)) for known in names):
                place = {"name": chinese and zh_name or name, "admin1": chinese and zh_state or state}
                place |= {"feature_code": kind, "country_code": country, "population": int(population)}
                results.append({"latitude": 1, "longitude": 2} | {key: value for key, value in place.items() if value})
        return {"results": results[::-1]} if results else {"generationtime_ms": 0.1}, 200, {}

    meteo.default = answer


@pytest.mark.parametrize(
    ("chosen", "ways"),
    {
        "Paris, Île-de-France": ["Paris", "paris france", "Paris, FR", "Paris (France)", "Paris, Ile de France"],
        "Paris, Texas": ["Paris, TX", "Paris, Texas, USA", "Paris Texas"],
        "Porto": ["Porto", "Porto, Portugal"],
        "Portland, Maine": ["Portland, ME"],
        "Port of Spain": ["Port of Spain"],
        "Tunis, Tunis Governorate": ["Tunis", "Tunis, Tunisia"],
        "Singapore": ["Singapore", "Singapore, Singapore"],
        "Mexico City": ["Mexico City", "Mexico"],
        "Dubai": ["Dubai, UAE", "Dubai U.A.E.", "迪拜，阿联酋"],
        "Prague": ["Prague, Czech Republic", "Prague, the Czech Republic", "Prague, Czechia"],
        "Seoul": ["Seoul, Republic of Korea", "首尔", "韩国首尔"],
        "Hong Kong": ["Hong Kong", "Hong Kong, China"],
        "Frankfurt am Main, Hesse": ["Frankfurt, Germany"],
        "Munich, Bavaria": ["München", "Munich, Bayern, Germany"],
        "Bengaluru, Karnataka": ["Bangalore, India"],
        "Richmond, California": ["Richmond, CA"],
        "London, Ontario": ["London, CA", "London, ON, Canada"],
        "London, England": ["London, UK", "伦敦", "英国伦敦"],
        "Carson City, Nevada": ["Carson City"],
        "New York": ["New York", "New York City, NY", "纽约"],
        "Washington, District of Columbia": ["Washington, D.C.", "Washington DC", "Washington"],
        "Saint Petersburg, St.-Petersburg": ["St. Petersburg", "St Petersburg, Russian Federation"],
        "Xi’an, Shaanxi": ["Xi'an", "Xi'an City, Shaanxi Province"],
        "Tokyo": ["东京", "Tokyo, Tokyo, Japan"],
        "深圳, 广东": ["深圳市", "中国广东省深圳市", "深圳, Guangdong, China", "中国，广东，深圳", "广东 深圳"],
        "洛阳市, 河南": ["洛阳市", "洛阳", "河南洛阳"],
        "洛阳, 福建省": ["洛阳，福建"],
        "厦门市, 福建省": ["厦门", "厦门市"],
        "吉林市, 吉林": ["吉林市", "吉林省吉林市"],
        "朝阳区, 北京市": ["北京市朝阳区"],
        "乌鲁木齐市, 新疆": ["乌鲁木齐", "新疆维吾尔自治区乌鲁木齐市"],
    }.items(),
)
def test_the_weather_is_for_the_place_asked(gazetteer, chosen, ways):
    assert {way: get_current_weather(way).get("location") for way in ways} == dict.fromkeys(ways, chosen)


@pytest.mark.parametrize(
    "written",
    ["Tunisia", "China", "Texas", "Bern", "Paris, Canada", "Paris, Narnia", "Paris, Ohio, USA", "大里", "P\ud83d"],
)
def test_a_near_miss_is_an_error_and_not_another_places_weather(gazetteer, written):
    assert b"knows no city" in get_current_weather(written)["error"].encode()


def test_names_the_place_chosen_and_credits_the_source(meteo):
    meteo.send({"results": [TEXAS, FRANCE]})
    meteo.send(NOW)
    assert get_current_weather("Paris") == {
        "location": "Paris, Île-de-France, France",
        "temperature_c": 0.0,
        "conditions": "clear",
        "source": "Open-Meteo.com (CC BY 4.0)",
    }
    assert query(meteo.requests[1])["latitude"] == "48.85"
    assert "authorization" not in meteo.requests[0].headers


def test_one_deadline_covers_a_server_that_drips(meteo, monkeypatch):
    monkeypatch.setattr(open_meteo, "SECONDS", 0.3)
    meteo.send({"results": [FRANCE]})
    meteo.send(stall(meteo, b" "))
    assert get_current_weather("Paris") == {"error": "Open-Meteo gave no weather (no answer within 0.3 s)."}


def test_an_endless_reply_is_refused(meteo):
    meteo.send(itertools.repeat(b" " * 100_000))
    assert get_current_weather("Paris") == {"error": "Open-Meteo gave no weather (the reply is over 1 MB)."}


def test_the_forecast_is_tomorrows(meteo):
    meteo.send({"results": [FRANCE]})
    meteo.send({"daily": {"time": ["2027-01-02", "2027-01-03"], "precipitation_probability_max": [10, 70]}})
    assert get_forecast("Paris")["chance_of_rain_tomorrow_percent"] == 70


@pytest.mark.parametrize(
    ("replies", "words"),
    [
        ([({}, 200)], "knows no city"),
        ([({"results": [TEXAS]}, 200)], "It does know: Paris, Texas"),
        ([({"error": True, "reason": "Daily limit exceeded"}, 429)], "Daily limit exceeded"),
        ([(b"<html>Sign in</html>", 200)], "gave no weather"),
        ([({"results": [FRANCE]}, 200), ({"current": {"temperature_2m": None}}, 200)], "has no data"),
    ],
)
def test_a_failure_is_an_error_and_never_sample_data(meteo, replies, words):
    for body, status in replies:
        meteo.send(body, status)
    weather = get_current_weather("Paris, France")
    assert list(weather) == ["error"]
    assert words in weather["error"]


def test_a_server_that_is_down_is_an_error(meteo):
    meteo.shutdown()
    meteo.server_close()
    assert get_current_weather("Paris") == {"error": "Open-Meteo gave no weather (ConnectError)."}


@pytest.mark.parametrize("mode", ["replay", "record"])
def test_weather_follows_the_last_connect_and_is_sample_unless_live(meteo, monkeypatch, mode):
    monkeypatch.setenv("TOOLCALL_MODE", mode)
    connect()
    monkeypatch.setenv("TOOLCALL_MODE", "live")
    assert get_current_weather("Paris")["source"] == "sample data"
