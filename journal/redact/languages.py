"""The words for a password and for a key in other languages than English, in lower case."""

PASSWORD_WORDS = tuple(
    """passwort kennwort passord wachtwoord lösenord losenord adgangskode kodeord salasana contraseña contrasena
    contrasenya clave senha palavra-passe passe mdp parola parolă parool hasło haslo heslo geslo lozinka jelszó jelszo
    slaptažodis şifre sifre şifresi sandi laluan khẩu nenosiri пароль пароля паролем парола лозинка κωδικός πρόσβασης
    סיסמה סיסמא المرور السر رمز گذرواژه पासवर्ड পাসওয়ার্ড รหัสผ่าน 密码 密碼 口令 パスワード 暗証番号
    비밀번호 비번 암호 패스워드""".split()
)
KEY_WORDS = tuple(
    """schlüssel schluessel geheimnis zugangsdaten sleutel nyckel nøgle nøkkel avain clé clef jeton llave secreto
    secreta credencial credenciales chave segredo chiave segreto credenziali cheie klucz klíč kľúč ključ kulcs anahtar
    anahtarı kunci khóa khoá mật ключ токен секрет κλειδί מפתח مفتاح کلید कुंजी टोकन คีย์ โทเค็น
    密钥 秘钥 密鑰 金鑰 私钥 令牌 權杖 凭证 キー 鍵 トークン シークレット 키 토큰 시크릿""".split()
)
