"""Which words beside a number or a date say what it is? Each is a stem, in lower case, matched at a word's start."""

import re
from functools import cached_property

from sitewarden.detect.words import UNSPACED


class Cue:
    """Compiled on first use, since most checks need none."""

    def __init__(self, *stems: str) -> None:
        self.source = rf"(?:(?<![^\W\d_])|(?=[{UNSPACED}\uac00-\ud7af]))(?:{'|'.join(stems)})"

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def __call__(self, text: str) -> bool:
        return self.pattern.search(text) is not None


SCHEDULED = Cue(
    r"deadline|due\b|clos(?:e|ing)|open(?:s|ing)?\b|until|till\b|expir|valid|depart|arriv|leav(?:es|ing)|starts?\b"
    r"|starting|begin|ends?\b|ending|next\b|meeting|appointment|event|deliver|ship(?:s|ping)|dispatch|pick.?up"
    r"|collection|check.?(?:in|out)|kick.?off|doors|schedul|effective|releas|launch|postpon|exam|hearing"
    r"|sunset|sunrise",
    r"\w*frist|fällig|geschlossen|schließ|öffn|geöffnet|bis\b|gültig|abfahrt|ankunft|abflug|beginn|termin|liefer",
    r"échéance|date limite|ferm|ouvert|ouvre|jusqu|départ|début|prochain|livraison|rendez",
    r"plazo|cierr|cerrad|abiert|abre\b|hasta|salida|llegada|próxim|entrega|vence|prazo|fecha[dm]|abert|até\b|partida",
    r"scadenza|chius|apert|fino a|partenza|consegna|gesloten|vertrek|uiterlijk|odjazd|zamkn|otwar",
    r"срок|закры|откры|отправлен|прибыт|начало|доставк|締切|締め切|期限|営業|定休|休業|出発|到着|開始|終了"
    r"|開催|まで|配送",
    r"截止|营业|營業|出发|到达|开始|结束|마감|영업|출발|도착|휴무",
)
CLOCK = Cue(
    r"generated|rendered|cached|(?:current|local|server|system|board) ?(?:date|time)|time now|time is|it is now"
    r"|it's now|today is|today's date|page (?:loaded|created|built)|printed|retrieved|accessed|all times",
    r"generiert|erzeugt|aktuelle (?:uhr)?zeit|ortszeit|serverzeit|heute ist|es ist jetzt",
    r"générée?\b|heure (?:locale|actuelle)|nous sommes le|il est actuellement|generad"
    r"|hora (?:local|actual|atual)|hoy es",
    r"gerad[oa]\b|hoje é|generat[oa]\b|oggi è|ora locale|gegenereerd|vandaag is|wygenerowan|dzisiaj jest",
    r"сгенерирован|текущее время|местное время|время сервера|現在時刻|現在の時刻|生成|当前时间|现在时间|今天是"
    r"|현재 시[각간]",
)
PRESENT = Cue(
    r"now\b|today|time\b|date\b|timestamp|as of|as at|happy|good (?:morning|afternoon|evening)|checked|refreshed",
    r"jetzt|heute|stand\b|uhrzeit|aujourd|il est|hoy\b|ahora|hoje|oggi|vandaag|dziś|сегодня|сейчас|今日|本日"
    r"|現在|今天|오늘",
)
UPDATED = Cue(
    r"updated?|modified|edited|last (?:change|build|built|sync|run|check|seen|visit|activ)|lastbuild|built",
    r"aktualisier|geändert|bearbeitet|stand\b|mise? à jour|modifi|actualiza|atualiza|aggiorna|bijgewerkt|aktualiz",
    r"frissít|módosít|uppdater|opdater|oppdater|päivit|güncelle|diperbarui|cập nhật|ενημέρωση|оновлен|עודכן"
    r"|تحديث|อัปเดต",
    r"обновлен|изменен|更新|업데이트|수정",
)
AGE = Cue(
    r"age\b|idle|uptime|up\b|running|online|posted|published|updated|last\b|since|member for|joined|created"
    r"|opened|activity|when\b",
    r"alter\b|seit\b|laufzeit|depuis|desde|возраст|経過|稼働",
)
DURATION = Cue(
    r"duration|takes?\b|lasts\b|within|wait|delay|deliver|ship|dispatch|arriv|ready|period|notice|trial|warrant"
    r"|guarantee|valid|refund|return|retain|retention|kept|stored|every|lead time|length|term\b|journey|travel|respon"
    r"|repl(?:y|ies)|cook|prep|read\b|limit|max|min(?:imum)\b|stay",
    r"\w*dauer|innerhalb|liefer|versand|wartezeit|\w*frist|garantie|durée|délai|livr|expédi|duraci|entrega"
    r"|plazo|durata",
    r"consegna|duração|prazo|lever|доставк|срок|в течение|所要|以内|配送|お届け|发货|送达|배송",
)
COUNTER = Cue(
    r"(?:page ?)?views?\b|viewed|viewing|visit(?:s|ors?)\b|visited|hits?\b|comments?\b|likes?\b|replies|reply\b|reads\b"
    r"|followers?\b|reactions?\b|(?:users?|members?|guests?|people|readers?) (?:are |currently )*(?:online|watching)"
    r"|^ ?online(?: now)?\b|accessed|upvotes?\b|retweets?\b|watching|listeners\b|viewers\b",
    r"aufrufe?\b|aufgerufen|abgerufen|besuche(?:r|rn)?\b|besucherzähler|zugriffe|kommentare?\b|antworten|gelesen",
    r"vues?\b|visit(?:es|eurs?|as|antes?|atori|e)\b|commentaires?\b|consultée?\b|en ligne|vistas|comentarios?\b",
    r"visualiza(?:ciones|ções)|comentários?\b|visualizzazioni|comment[io]\b|bezoekers?\b|weergaven|reacties?\b|bekeken",
    r"wyświetle|odwiedzin|komentarz|görüntülen|yorum|просмотр|посетител|посещени|комментари|онлайн|перегляд",
    r"閲覧|アクセス|訪問者|コメント|回視聴|いいね|浏览|瀏覽|阅读|访问|评论|点击|在线|조회|방문자|댓글",
)
LIMIT = Cue(
    r"max|at (?:most|least)|min(?:imum)?\b|limit|up to|per\b|only|left|stock|availab|price|cost|fee|capacity"
    r"|includ|allow|plan\b|from\b"
    r"|call\b|tel\b|phone|order|shop|buy|book|save|bis zu|höchstens|jusqu|hasta|最大|最多",
)
TIMING = Cue(
    r"generat|render|took|execut|process(?:ed|ing time)|quer(?:y|ies)|elapsed|load(?:ed| time|ing time)|served|runtime"
    r"|(?:page|created|built|completed|done|parsed) in|page\b|results?\b|\w*time\b|duration|memory|cpu|sql|template",
    r"generiert|erstellt|erzeugt|ladezeit|abfragen|ergebnisse|génér|exécut|requêtes|résultats|generad|gerad|consultas",
    r"resultados|risultati|gegenereerd|wygenerow|генер|запрос|выполнен|処理時間|生成|実行時間|耗时|用时|执行时间|查询",
)
REQUEST = Cue(
    r"request|req ?id|ray ?id|trace|correlation|session|token|nonce|csrf|xsrf|etag|visitor ?id|span ?id|debug"
    r"|incident id"
    r"|support id|page ?id|render ?id|build\b|deploy|instance|anfrage|sitzung|requête|solicitud|запрос|リクエスト|请求",
)
MARKET = Cue(
    r"dow\b|s&p|nasdaq|ftse|[mst]?dax\b|cac ?40|nikkei|hang seng|stoxx|ibex|sensex|nifty|nyse|brent|wti\b|btc|bitcoin",
    r"eth\b|ethereum|(?:eur|usd|gbp|jpy|chf)/(?:eur|usd|gbp|jpy|chf)|日経平均|上证|코스피",
)
ADVERT = Cue(
    r"(?:advertisement|sponsored(?: by| content| link)?|ad|anzeige|werbung|publicité|publicidad|реклама|広告|广告)\b"
)
ROTATING = Cue(
    r"(?:quote|tip|thought|word|fact|joke) of the (?:day|moment)|random (?:quote|tip|fact|article|page|post|image)",
    r"(?:zitat|tipp|spruch) des tages|citation du jour|(?:cita|frase) del día|цитата дня|случайная цитата|今日の名言",
)
ONLINE = Cue(
    r"who(?: i|')s online|(?:registered|online) users|(?:users|members) online|users browsing this \w+|wer ist online"
)
