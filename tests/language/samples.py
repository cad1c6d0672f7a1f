"""Small sets of queries in several languages, written by a model for these tests."""

import pandas as pd


def queries(frames, things):
    return [frame.format(thing) for frame in frames.split("|") for thing in things.split("|")]


ENGLISH = queries(
    "where is my {}|when will the {} arrive|please cancel my {}|i do not want this {} any more",
    "parcel|order|ticket|invoice|card|book",
)
GERMAN = queries(
    "wo ist meine {}|wann kommt die {} an|bitte storniere meine {}|ich möchte diese {} nicht mehr",
    "sendung|bestellung|fahrkarte|rechnung|karte|zeitung",
)
FRENCH = queries(
    "où est ma {}|quand arrive la {}|veuillez annuler ma {}|je ne veux plus de cette {}",
    "livraison|commande|réservation|facture|carte|lettre",
)
INDONESIAN = queries(
    "di mana {} saya|kapan {} itu akan sampai|tolong batalkan {} saya|saya tidak mau {} ini lagi",
    "paket|pesanan|tiket|tagihan|kartu|buku",
)
CHINESE = queries("我的{}在哪里|这个{}什么时候到|请取消我的{}|我不想要这个{}了", "包裹|订单|车票|发票|信件|礼物")
THAI = queries("{}ของฉันอยู่ที่ไหน|{}จะมาถึงวันไหน|ช่วยยกเลิก{}ของฉัน|ฉันไม่ต้องการ{}นี้แล้ว", "พัสดุ|ตั๋ว|สินค้า|บัตร|หนังสือ|อาหาร")
HINDI = queries(
    "मेरा {} कहाँ है?|यह {} कब आएगा|कृपया मेरा {} रद्द करो|मुझे अब यह {} नहीं चाहिए", "पार्सल|ऑर्डर|टिकट|सामान|कार्ड|खाना"
)


def labelled(texts):
    """Half are `track` and half `cancel`, but the first label is wrong, and the last is missing."""
    labels = ["cancel", *["track"] * (len(texts) // 2 - 1), *["cancel"] * (len(texts) // 2 - 1), ""]
    return pd.DataFrame({"text": texts, "label": labels})
