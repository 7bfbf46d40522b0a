"""The usual places of secrets, and their lookalikes. `§` is a password and `¤` a random token."""

import random
import string

FORMS = r"""
DB_PASSWORD=§
export SMTP_PASS="§"
JWT_SECRET=¤
SECRET_KEY_BASE=¤
API_KEY_STAGING=¤
APP_KEY=base64:¤
NPM_TOKEN=¤
TOKEN=¤
HASH_SALT=¤
ENV ADMIN_PASSWORD §
$env:DB_PASSWORD = "§"
set -x API_TOKEN ¤
[client]⏎user = app⏎password = §⏎host = db
spring.datasource.password=§
aws_session_token = ¤
PrivateKey = ¤=
PresharedKey = ¤=
  psk="§"
requirepass §
bindpw §
db:⏎  password: §⏎  port: 5432
  POSTGRES_PASSWORD: '§'
  - MYSQL_ROOT_PASSWORD=§
- name: DB_PASSWORD⏎  value: "§"
  api_key: >-⏎    ¤
  token: ¤
  client-key-data: ¤
  .dockerconfigjson: ¤
  tls.key: ¤
  ansible_become_pass: §
{"user":"app","password":"§"}
{"clientSecret": "¤"}
{"auths":{"r.example.com":{"auth":"¤"}}}
{"name": "API_TOKEN", "value": "¤"}
{"refresh_token":"¤","expires_in":3600}
{ user: 'me', pass: '§' }
<password>§</password>
<apiKey>¤</apiKey>
<add key="ClientSecret" value="¤" />
<property name="connection.password">§</property>
<user name="tomcat" password="§"/>
<key>APIKey</key>⏎<string>¤</string>
machine api.example.com⏎  login bob⏎  password §
//registry.example.com/:_authToken=¤
_auth=¤
db.internal:5432:shop:app:§
*:*:*:postgres:§
bob:$apr1$abcdefgh$¤
root:$6$saltsalt$¤:19000:0:99999:7:::
variable "db_password" {⏎  type = string⏎  default = "§"⏎}
  master_password   = "§"
Server=db;User Id=sa;Pwd=§;Encrypt=true
Host=db;Password=§;Database=app
AccountName=a;AccountKey=¤==;EndpointSuffix=example.net
host=db user=app password=§ dbname=app
jdbc:mysql://db/app?user=app&password=§&ssl=true
jdbc:oracle:thin:scott/¤@db:1521/orcl
app:§@tcp(db:3306)/shop
amqps://app:§@mq.example.com/v
https://¤@errors.example.com/42
https://example.com/v1?key=¤&q=a
https://example.com/b?sv=2024&sig=¤
https://hooks.slack.com/services/T0123ABCD/B0123ABCD/¤
https://discord.com/api/webhooks/123456789012345678/¤
https://api.telegram.org/bot123456789:¤/getMe
https://chat.example.com/hooks/¤
CREATE USER app WITH PASSWORD '§';
alter role app with login encrypted password '§';
CREATE USER 'a'@'%' IDENTIFIED BY '§';
CREATE LOGIN app WITH PASSWORD = N'§';
SET PASSWORD FOR 'a'@'b' = '§';
Authorization: Basic ¤
Authorization: Token ¤
curl -H 'X-Api-Key: ¤' https://example.com
PRIVATE-TOKEN: ¤
Ocp-Apim-Subscription-Key: ¤
{"Authorization": "Bearer ¤"}
curl -b 'sessionid=¤' https://example.com
const apiKey = "¤";
password: str = "§"
token := "¤"
var signingKey = []byte("¤")
const API_KEY: &str = "¤";
config["SECRET_KEY"] = "§"
'password' => '§',
define('DB_PASSWORD', '§');
source.setPassword("§");
os.getenv("API_TOKEN", "¤")
process.env.JWT_SECRET || '¤'
requests.get(url, auth=("bob", "§"))
smtp.login("me@example.com", "§")
DriverManager.getConnection(url, "app", "§")
storePassword '§'
aws configure set aws_secret_access_key ¤
gh secret set DEPLOY_TOKEN --body "¤"
kubectl create secret generic db --from-literal=password='§'
tool --api-key ¤ run
wget --password=§ https://example.com
keytool -list -storepass §
openssl pkcs12 -export -passout pass:§
ldapsearch -D cn=admin -w '§' -b dc=a
htpasswd -bc .htpasswd bob '§'
unzip -P '§' a.zip
smbclient //nas/a -U 'bob%§'
rabbitmqctl add_user app '§'
az login --service-principal -u app -p '§' --tenant a
curl -sS \⏎  -u 'bob:§' https://example.com
echo '§' | docker login -u me --password-stdin
echo 'bob:§' | chpasswd
ConvertTo-SecureString "§" -AsPlainText
the password for the staging database is § if you need it
here is my API key: ¤
use the token ¤ for now
**Password:** `§`
""".strip().splitlines()

ORDINARY = r"""
Fix the Datadog tracing that commit 3ebf937c4d5e2f0123456789abcdef0123456789 broke
Heroku app 0f8fad5b-d9cb-469f-a165-70867728950e is down
  fix-auth 3ebf937c4d5e2f0123456789abcdef0123456789 Refresh the token
Revert the api key change in 3ebf937c4d5e2f0123456789abcdef0123456789
auth := &http.BasicAuth{
apiKey = posthogAPIKey
  GITHUB_APP_PRIVATE_KEY: testPrivateKeyPem,
  password: string;
  password: Optional[str] = None
  password: SecretStr
self.password = password
password = request.form["password"]
token: oauth2Token,
secret = base64.b64decode(raw)
let token: Option<Token2> = None;
key: ed25519.PrivateKey
login(user, password=password1)
password: ${{ secrets.DB_PASSWORD }}
password = var.db_password
<password>${env.PASSWORD}</password>
API_KEY=your-api-key-here
"password": "Password is required"
fields = ["password", "email"]
CREATE USER app WITH PASSWORD '<password>';
password VARCHAR(255) NOT NULL
rows are identified by their id
Authorization: Bearer $TOKEN
--password string   the password to use
--- PASS: TestSignIn2 (0.00s)
secretName: tls-cert-2026
token_url: https://example.com/oauth2/token
key: v2-linux-x64-node20
session_id: 0f8fad5b-d9cb-469f-a165-70867728950e
https://example.com/docs/webhooks/getting-started
src/auth.py:12:token = read()
PWD=/home/me2/app
""".strip().splitlines()


def made_up(seed):
    """Yield each form, filled in, with its secret."""
    chance = random.Random(seed)
    letters = string.ascii_letters + string.digits

    def noise(alphabet, *lengths):
        return "".join(chance.choices(alphabet, k=chance.choice(lengths)))

    for form in FORMS:
        chosen = chance.choice(["Winter", "tr0mbone", "Blue-Kettle-"]) + noise(string.digits, 2, 4)
        passwords = [chosen, chosen + "!", noise(letters, 12, 20), noise(letters + "!#%^*_-", 14, 18)]
        tokens = [noise(letters, 24, 43), noise("0123456789abcdef", 32, 48), noise(letters + "_-", 40)]
        secret = chance.choice(passwords if "§" in form else tokens)
        yield form.replace("⏎", "\n").replace("§", secret).replace("¤", secret), secret
