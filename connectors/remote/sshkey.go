package remote

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	"github.com/youmark/pkcs8"
	"golang.org/x/crypto/ssh"
)

func readKey(file, passphrase string) (ssh.Signer, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	isLockedPKCS8 := block != nil && block.Type == "ENCRYPTED PRIVATE KEY"
	key, err := ssh.ParseRawPrivateKey(text)
	switch locked := isLockedPKCS8 || errors.As(err, new(*ssh.PassphraseMissingError)); {
	case locked && passphrase == "":
		return nil, errors.New("the key is encrypted; set private_key_passphrase")
	case isLockedPKCS8:
		key, err = pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(passphrase))
	case locked:
		key, err = ssh.ParseRawPrivateKeyWithPassphrase(text, []byte(passphrase))
	}
	switch {
	case err == nil:
		return ssh.NewSignerFromKey(key)
	case isLockedPKCS8 || errors.Is(err, x509.IncorrectPasswordError):
		return nil, fmt.Errorf("private_key_passphrase does not open %s (%w)", file, err)
	}
	return nil, fmt.Errorf("%s is not a private key that can be read (%w); name the file without .pub, and convert a .ppk with puttygen -O private-openssh", file, err)
}
