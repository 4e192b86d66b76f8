"""Keys are put together from pieces, so that no scanner takes them for real."""

import base64
import json
import random
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from support import ROOT, command

from journal import Journal, tools
from journal.context import Context
from journal.operations import redaction
from journal.redact import found_in, redact

RANDOM = "a1B2c3D4e5F6g7H8i9J0" * 5
GITHUB = "gh" + "p_" + RANDOM[:36]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
KEYS = [
    GITHUB,
    "github" + "_pat_" + RANDOM[:22] + "_" + RANDOM[:59],
    "gl" + "pat-" + RANDOM[:20],
    "sk" + "-" + RANDOM[:48],
    "sk" + "-ant-api03-" + RANDOM[:40] + "-_" + RANDOM[:40],
    "sk" + "-proj-" + "a" * 40,
    "sk" + "_live_" + RANDOM[:24],
    "AK" + "IA" + RANDOM[:16].upper(),
    "AI" + "za" + RANDOM[:35],
    "xo" + "xb-1234567890-1234567890-" + RANDOM[:24],
    "hf" + "_" + RANDOM[:34],
    "npm" + "_" + RANDOM[:36],
    "SG" + "." + RANDOM[:22] + "." + RANDOM[:43],
    "ey" + "J" + RANDOM[:17] + ".ey" + "J" + RANDOM[:30] + "." + RANDOM[:43],
    f"{BEGIN}\n{RANDOM[:64]}\n{RANDOM[:12]}==\n{END}",
    f"{BEGIN}\\n{RANDOM[:64]}\\n{END}",
    f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n{RANDOM[:64]}\n{END}",
    f"{BEGIN}\r\n{RANDOM[:64]}\r\n{RANDOM[:64]}",
]
# The part between « and » must go, and nothing else.
VALUES = """
PASSWORD=«hunter2»
lftp -u ana,«swordfish» files.example.com
xfreerdp /u:ana /p:«swordfish» /v:desk
openssl enc -d -aes-128-cbc -K «00112233445566778899aabbccddeeff» -in a.enc
k3s agent -t «swordfish»
security unlock-keychain -p «swordfish» build.keychain
echo '«ana:swordfish»' | sudo chpasswd
sqlplus scott/«swordfish»@orcl @migrate.sql
export DB_PASSWORD=«swordfish» && make
PGPASSWORD=«correct_horse» psql
DB_PASS=«letmein»
PASSWORD=«123456»
PASSWORD=«p@ss&w0rd!#»
PASSWORD="«two words»"
PASSWORD='«$ecr3t!»'
set PASSWORD=«hunter2», then retry
password=«swordfish»
password = "«swordfish»"
password = «hunter2»
password: «s3cr3t-pw»
  POSTGRES_PASSWORD: «swordfish»
password: str = "«hunter2»"
{"password": "«hun\\"ter2»", "user": "app"}
{\\"password\\":\\"«hunter2»\\"}
os.environ["DB_PASSWORD"] = "«hunter2»"
connect(user="app", password="«hunter2»")
Server=db;User Id=sa;Password=«Hunter2!»;Encrypt=true
https://example.invalid/a?access_token=«abc123def456»&page=2
mysql --password=«hunter2» shop
mysql -uroot -p«hunter2» shop
mysqldump -u root -p'«two words»' shop
docker login -u app -p «hunter2» example.invalid
sshpass -p «hunter2» ssh -p 2222 example.invalid
AWS_SECRET_ACCESS_KEY=«/bcdEFgH/ijKlmMNoP01x3456789abcdEFgHijkl»
KeyError after 2 passed: api_key=«abc123def456»
deploy --token «abc123def456» --force
AWS_SECRET_ACCESS_KEY=«abcdEFGH/ijkl+MNOP0123456789abcdEFGHijkl»
API_KEY=«123e4567-e89b-12d3-a456-426614174000»
GITHUB_TOKEN=«abcdefghij»
STRIPE_KEY=«abc123def456abc123def»
client_secret: "«abcdefgh»"
apiKey: '«abc123»'
X-Api-Key: «0123456789abcdef0123»
token: "password=«hunter2» and more"
postgres://app:«hunter2»@db.example.invalid:5432/shop
redis://:«p@ss:word»@localhost
curl -u admin:«hunter2» https://example.invalid
curl -H "Authorization: Bearer «abc.def-ghi_jkl»" https://example.invalid
Authorization: Basic «dXNlcjpwYXNz»
{"Authorization": "Bearer «abc123»"}
It sent Bearer «abc123def456ghi789».
DB_PASSWORD=«Xk9(mP2vLq»
DB_PASSWORD_READONLY="«+Xk9mP2vLq»"
postgres://app:«Xk9/mP2vLq»@db/shop
https://«a1B2c3D4e5F6g7H8i9J0»@example.invalid/a.git
curl -su app:«hunter2» example.invalid
Cookie: theme=dark; sid=«a1B2c3D4e5F6g7H8»; lang=en
machine example.invalid login app password «swordfish»
db:5432:shop:app:«hunter2»
{"name": "DB_PASSWORD", "value": "«swordfish»"}
{"value": "«hunter2»", "name": "DB_PASSWORD"}
<password>«swordfish»</password>
ALTER ROLE app PASSWORD '«swordfish»';
ENV DB_PASSWORD «swordfish»
The password is «hunter2».
İİ password=«hunter2»
secret = env.SECRET || "«a1B2c3D4e5F6g7H8»";
secret = env.JWT_SECRET || "«Violet059»";
PASSWORD: ${PASSWORD:-«Harbor61!»}
jdbc:sqlserver://db:1433;user=sa;password=«xK3@hNxj#VzR7»;encrypt=true
Log in with admin / «Summer2024» on staging.
client.connect("root", "«Tr0ub4dor&3»")
tool sync -p «Falcon47!» --all
net user deploy «xK9#mP2vLq7Z» /add
Use «Violet059» as the admin password.
echo -n '«Dragon84»' | base64
the wifi password's «hunter2»
KEYCLOAK_PASSWORD_OLD=«6o9(4vhoPVhy7»
Kennwort: «hunter2»
mot de passe : «hunter2»
数据库密码是«Violet059»，请勿外传
Пароль от базы — «Violet059»
tool sync -u ana -p «hunter2»
echo «xK9mP2vLq7Z» | kinit ana
Command '['mysql', '-p«xK9mP2vLq7Z»']' failed
ftp = FTP("example.invalid", "ana", "«Violet059»")
ACME=«aB1cD2eF3gH4iJ5kL6mN7oP8qR9»
""".strip("\n").splitlines()
HEX = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
KEY_FORMS = [
    'client = Mailer("%s")',
    "tracker.init('%s')",
    "Incorrect API key provided: %s. Check it.",
    "'%s' is not a valid token",
    "Your new key:\n\n    %s\n",
    "tool login %s",
    "tool env:set MAILER %s",
    "MAILER=%s make run",
    "echo %s | tool secret put MAILER",
    "echo '%s' > ~/.config/tool/token",
    "tool login --password-stdin <<EOF\n%s\nEOF",
    "curl -u %s: https://example.invalid",
    "Der Schlüssel ist %s",
    "密钥：%s",
]
HASH_FORMS = [
    "%s",
    "git show %s -- token.py",
    "docker logs %s",
    "%s  secrets.tar",
    "Fixed the token refresh in %s.",
    "401 Unauthorized, request id %s",
    "KeyError: '%s'",
    "BASE=%s make compare",
    'order = client.orders.get("%s")',
    "curl https://example.invalid/v1/keys/%s",
]
ORDINARY = """
commit 9fceb02d0ae598e95dc970b74767f19372d61af8 and 123e4567-e89b-12d3-a456-426614174000
sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
password = get_password()
password = new_password
password = os.environ["DB_PASSWORD"]
PASSWORD=os.getenv("PASSWORD")
password = base64.b64decode(raw)
connect(user=user, password=password)
connect(password=pw, token=self.token2)
def login(password: str, token: str | None = None, secret: Optional[bytes] = None):
token: str
password: string
password: SecretStr
if password == "x" or token != other:
getpass("Password: ") or input("Token: ")
PASSWORD=$VAR
PASSWORD="${DB_PASSWORD}"
PASSWORD=$(cat /run/secret)
token: ${{ secrets.GITHUB_TOKEN }}
PASSWORD=<your password> API_KEY=... TOKEN=xxxxxxxx password=%s
password=None
token = token[:-1]; private_key: Ed25519PrivateKey
secret://[REDACTED]
def login(user='', passwd='', account='', authkey=None):
authorization = base64.decodebytes(header); user_pass = '%s:%s' % pair
curl example.invalid && docker run -u app:staff shop
PASSWORD=
mysql -u root -p shop && mkdir -pv out; mysql -p$PASSWORD
docker run --name mysql -p3306:3306 mysql:8
find /var/lib/mysql -print
PASSWORD=/run/secrets/db SECRET_KEY=/Users/app/Library/MyKeys/signing
PASSWORD_FIELD = "password"
max_tokens=4096 token_count=12345678 MAX_TOKEN=4096 password_file=pw1.txt
PWD=/home/app OLDPWD=/srv bypass=always1
--- PASS: TestLogin2 (0.00s)
CACHE_KEY="users:v2:by-id-and-name" sort_key=created_at2
token = tokens[0]; token = "identifier"
Reset the password: users get a mail.
Pass --password to log in, or --token instead.
postgres://app:${PASSWORD}@db/shop http://localhost:8080/a@b http://localhost:80?to=a@b git@example.invalid:a/b.git
Authorization: Bearer $TOKEN, Authorization: Bearer <token>, a Bearer token, bearer authentication
the sk-learn-compatible-estimator and task-0123456789abcdef0123456789
ed25519_key: ed25519.Ed25519PrivateKey, LEVEL_KEY = "io.modelcontextprotocol/logLevel"
"password": "Passwort", "password": "Contraseña"
cargo test -p Shop2024x && ssh admin@Host01 && open a%2Fb%3AxK9mP2vLq7Z
ids aB1cD2eF3gH4iJ5k and dXNlcjpw+YXNz/Qm9i0k
<usage><input_tokens>53589</input_tokens><tool_uses>28</tool_uses></usage>
fetch(url, {credentials: "include"})
""".strip("\n").splitlines()


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_a_key_goes_wherever_it_stands(key):
    for before, after in (("", ""), ("use ", " for now"), ('{"a": "x\\n', '"}'), ("鍵は", "です"), ("(", ").")):
        assert redact(before + key + after) == (f"{before}[REDACTED]{after}", 1)


@pytest.mark.parametrize("marked", VALUES)
def test_a_value_goes_and_its_surroundings_stay(marked):
    cleaned = marked[: marked.index("«")] + "[REDACTED]" + marked[marked.index("»") + 1 :]
    assert redact(marked.replace("«", "").replace("»", "")) == (cleaned, 1)
    assert redact(cleaned) == (cleaned, 0)


@pytest.mark.parametrize("text", [*ORDINARY, f'if "{BEGIN}" in pem and "{END}" in pem:'])
def test_ordinary_text_stays(text):
    assert redact(text) == (text, 0)


def test_the_benchmarks_harmless_lines_stay_but_for_the_known_few():
    lines = (ROOT / "scripts" / "benchmarks" / "secret_cases" / "harmless.txt").read_text("utf-8").splitlines()
    altered = [line[:12] for line in lines if redact(line.replace("⏎", "\n"))[1]]
    assert altered == [
        *("git log --gr", "USDC token: ", "The password", "kubectl set "),
        *("DETECT_SECRE", "Secret 6f1d2", "mvn -P Relea", "password_has"),
    ]


@pytest.mark.parametrize("form", KEY_FORMS)
@pytest.mark.parametrize("key", [HEX[:32], HEX[:40], HEX, RANDOM[:36], "q3/Zk8+Tn2Wb6Yk1Lp9Cx3Vd7Ms5FhRj0A=="])
def test_a_key_of_any_shape_goes_where_its_surroundings_announce_one(form, key):
    assert redact(form % key) == (form % "[REDACTED]", 1)


@pytest.mark.parametrize("form", HASH_FORMS)
@pytest.mark.parametrize("value", [HEX[:32], HEX[:40], HEX, "0953ba2a-3a92-48a0-884e-ce8f7ebbe8bb"])
def test_a_hash_or_an_id_stays(form, value):
    assert redact(form % value)[1] == 0


def test_a_long_random_word_goes_by_itself_but_a_block_of_data_stays():
    assert redact(RANDOM[:40]) == ("[REDACTED]", 1)
    assert redact(base64.encodebytes(random.Random(1).randbytes(3000)).decode())[1] == 0


def test_a_password_on_a_later_line_goes_unless_it_has_a_name_of_its_own():
    for form in ('variable "db_password" {\n  type = string\n  default = "%s"\n}', "user,password\nana,%s\n"):
        assert redact(form % "Violet01") == (form % "[REDACTED]", 1)
    assert redact('password:\n\n\n[site]\ntheme = "Violet01"')[1] == 0


@pytest.mark.parametrize(
    ("tool", "arguments", "field"),
    [
        ("log", {}, "text"),
        ("session", {"name": "s"}, "goal"),
        ("todo", {"title": "t"}, "details"),
        ("remember", {"key": "k"}, "text"),
    ],
)
def test_a_long_text_is_redacted_before_the_write_lock_is_taken(db, monkeypatch, tool, arguments, field):
    with closing(Context(db)) as ctx:
        locked = []
        monkeypatch.setattr(redaction, "redact", lambda text: locked.append(ctx.db.writing) or redact(text))
        result = tools.find(f"journal_{tool}").call(ctx, {**arguments, field: "PASSWORD=hunter2\n" * 1000})
    assert result["redacted"] == 1000 and not any(locked)


def test_a_private_key_in_base64_goes_and_a_certificate_stays():
    key, certificate = (
        base64.b64encode(f"{begin}\n{RANDOM}".encode()).decode() for begin in (BEGIN, "-----BEGIN CERTIFICATE-----")
    )
    assert redact(f"a: {key}\nb: {certificate}") == (f"a: [REDACTED]\nb: {certificate}", 1)


def test_ordinary_text_compiles_no_pattern():
    script = "import re, sys; from journal.redact import redact; re._compile = None; print(redact(sys.argv[1])[1])"
    text = "The key point: 2 passed on python3 at 9fceb02, 1 failed. Reset the password, and the token will follow."
    done = subprocess.run([sys.executable, "-c", script, text], cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "0"


def test_the_masked_values_are_listed_once_each_in_order():
    text = f"{GITHUB} PASSWORD=hunter2 [REDACTED] redis://:s3cr3t@db PASSWORD=hunter2"
    assert found_in(text) == [GITHUB, "hunter2", "s3cr3t"]
    assert found_in(redact(text)[0]) == []


def test_a_credential_that_two_rules_know_counts_once():
    for text in (f"TOKEN={GITHUB}", f"https://x:{GITHUB}@example.invalid", f"Authorization: Bearer {GITHUB}"):
        assert redact(text) == (text.replace(GITHUB, "[REDACTED]"), 1)


PIECES = ["PASSWORD", "token", "api_key", "=", ": ", '"', "'", " ", "\n", "hunter2", "://", ":", "@", "/", "Bearer "]
PIECES += ["Authorization: ", "[REDACTED]", "$", "&", "(", ")", "-", ".", BEGIN, END, GITHUB, RANDOM[:24], "curl -u "]


@examples(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_a_second_pass_changes_nothing(text):
    cleaned, count = redact(text)
    assert (cleaned == text) == (count == 0)
    assert redact(cleaned) == (cleaned, 0)


@pytest.mark.parametrize(
    "unit", ["token=", "token='a\"", "eyJ-", "sk-a", "://a:@ ", "Bearer .", f"{BEGIN} ", "token=(x", " aB3!x:", "aB3/"]
)
def test_long_repetitions_finish(unit):
    """A rule that took quadratic time would run for many minutes."""
    assert redact(unit * (300_000 // len(unit)) + f" {GITHUB}")[0].endswith(" [REDACTED]")


def test_every_field_is_cleaned_and_nothing_reaches_the_file(db, tmp_path):
    (tmp_path / "shop" / "log.txt").write_text("line\n" * 20_000 + GITHUB)
    with Journal(db) as j:
        results = [
            j.session(f"s {GITHUB}", goal=GITHUB),
            j.log(GITHUB, tags=[GITHUB], files=[GITHUB], author=GITHUB, type=GITHUB),
            j.todo(GITHUB, details=GITHUB),
            j.remember(GITHUB, GITHUB),
            j.learn(GITHUB, GITHUB),
            j.save("inline", GITHUB, title=GITHUB),
            j.save("file", path="log.txt"),
        ]
        assert [result["redacted"] for result in results] == [2, 5, 2, 2, 2, 2, 1]
        assert j.read("file", offset=100_000)["text"] == "[REDACTED]"
        assert "redacted" not in j.log("nothing to hide")
    assert (
        RANDOM[:36].lower().encode() not in b"".join(path.read_bytes() for path in tmp_path.glob("journal.db*")).lower()
    )


@pytest.mark.bare
def test_it_can_be_turned_off(db):
    calls = [{"tool": "journal_remember", "args": {"key": "k", "text": GITHUB}}]
    calls.append({"tool": "journal_read", "args": {"ref": "k"}})
    for setting, stored in (("0", GITHUB), ("", "[REDACTED]")):
        done = command("--db", db, "-", stdin={"calls": calls}, JOURNAL_REDACT=setting)
        assert json.loads(done.stdout)["results"][1]["text"] == stored
