"""English words that tests put into queries. The synonyms are a model's judgement, and keep to a word's usual sense."""

import re
from functools import cache

GREETINGS = ("hi,", "hello there,", "good morning,", "hey, quick question:", "sorry to bother you,", "hi team,")
THANKS = ("thanks", "thank you", "thanks a lot", "thanks in advance", "many thanks", "cheers")
QUESTION = re.compile(
    r"\W*(wh\w+|how|is|are|am|was|were|do|does|did|can|could|will|would|should|has|have)\b", re.IGNORECASE
)
COURTESY = re.compile(r"\b(hi|hello|hey|thanks?|bye|goodbye|good (morning|afternoon|evening|night))\b", re.IGNORECASE)

# In each group, a word can be replaced by any other. Those after a colon only replace, since they have other senses.
_SYNONYMS = {
    "VERB": """
        activate: enable; adjust alter modify; change: alter modify; edit: modify amend; update: revise
        allow permit; arrive: turn-up show-up; assist help; authorize: approve; begin start: commence
        block: bar; book: reserve; reserve: book; buy purchase; cancel: scrap call-off; calculate: compute work-out
        check: look-at; choose pick select; close: shut-down; complete finish; confirm verify: validate; connect link
        contact: reach; convert: exchange; cook: prepare; correct: rectify; create: set-up; decline reject refuse deny
        decrease reduce lower; delay: hold-up; delete remove erase; deliver: ship; describe: characterize
        disable deactivate; display: show; show: display; exchange: swap; expire: lapse run-out; explain: clarify
        find: locate; locate: find; fix repair: mend; freeze: suspend; happen occur; hear: listen-to
        increase raise: boost; inform notify: alert; join: enter; lose misplace; mean: signify
        obtain acquire: get; offer provide: supply; pause: halt; receive: get; recommend suggest
        need require; refund reimburse: repay
        register: enroll sign-up; remind: prompt; rent: hire; replace: swap; request: ask-for
        resume: continue; revert reverse: undo; schedule: arrange; send: dispatch
        skip: bypass; speak talk; stop: halt; track: trace; transfer: move
        try: attempt; unblock unlock; use: utilize; view: see; watch: view
        withdraw: take-out
    """,
    "NOUN": """
        amount: sum; answer reply response; app application: program; appointment: booking; atm: cashpoint cash-machine
        automobile car vehicle; bag: suitcase; baggage luggage; balance: total; bill invoice; booking reservation
        bug glitch; cab taxi; calendar: agenda diary; cash: money; charge fee: surcharge; child kid; city town
        company firm; complaint: grievance; cost price; country nation; coupon voucher; customer client
        delivery shipment; discount: markdown reduction; doctor physician; document: paper
        email: e-mail; error mistake; fact: tidbit; film movie; flight: plane-trip; forecast: outlook
        fuel gas: petrol; help assistance; holiday vacation; home house; hotel: inn; identity: id; info information
        ingredient: component; issue problem; item product; joke: gag; light: lamp; limit: cap ceiling
        location: whereabouts; meal: dish; meaning definition; meeting: appointment; message: note; method: way
        money: cash; option choice; order: purchase; passcode password
        paycheck salary: pay; phone: mobile handset; photo picture image; prize reward; purchase: order
        question query; reason: cause; refund reimbursement: repayment; reminder: prompt; restaurant: eatery diner
        result outcome; review rating; rule regulation; shop store; size: dimension; song track tune
        suggestion recommendation; task chore; timer: countdown; tire tyre; traffic: congestion; trip journey
        verification: validation; warranty guarantee; website: site
    """,
    "ADJ": """
        additional extra; bad: poor; big large; broken: faulty damaged; cheap inexpensive
        correct: right accurate; current: present; difficult hard; disposable: single-use throwaway
        easy simple; entire whole; expensive: costly pricey; fast quick; foreign: overseas; funny: amusing; good: decent
        incorrect wrong; international: overseas; maximum: highest; minimum: lowest; missing: absent; nearby: local
        necessary: required; odd strange weird: unusual; pending: outstanding
        possible: feasible; previous: earlier prior; recent: latest; safe secure; small: little; spare: backup
        unauthorized: unapproved; unknown: unfamiliar; urgent: pressing; virtual: digital
    """,
    "ADV": """
        abroad overseas; again: once-more; currently: presently; immediately instantly
        incorrectly wrongly; quickly: rapidly; recently lately; twice: two-times; usually normally
    """,
}
_COMPOUNDS = {"e-mail", "single-use"}  # any other hyphen above stands for a space


def synonyms(lemma: str, part_of_speech: str) -> list[str]:
    return _thesaurus().get((lemma, part_of_speech), [])


@cache
def _thesaurus() -> dict[tuple[str, str], list[str]]:
    found: dict[tuple[str, str], list[str]] = {}
    for part, groups in _SYNONYMS.items():
        for group in re.split(r"[;\n]", groups):
            words = [word if word in _COMPOUNDS else word.replace("-", " ") for word in group.replace(":", "").split()]
            for lemma in group.partition(":")[0].split():
                found.setdefault((lemma, part), []).extend(word for word in words if word != lemma)
    return found
