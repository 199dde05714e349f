package remote

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"

	"github.com/zettcode/zettcode/internal/safefile"
)

// identity is the seeds of a worker's key and of the key that its invitation hands out.
type identity struct {
	Worker []byte `json:"worker"`
	Parent []byte `json:"parent"`
}

// loadIdentity makes the file on first use.
func loadIdentity(path string) (id identity, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		id = identity{make([]byte, ed25519.SeedSize), make([]byte, ed25519.SeedSize)}
		_, _ = rand.Read(id.Worker) // It never fails.
		_, _ = rand.Read(id.Parent)
		data, _ = json.Marshal(id)
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = safefile.Write(path, data, 0o600)
		}
		return id, err
	}
	if err == nil && (json.Unmarshal(data, &id) != nil || len(id.Worker) != ed25519.SeedSize || len(id.Parent) != ed25519.SeedSize) {
		err = fmt.Errorf("%s is damaged. Remove it to make a new identity, which needs a new invitation", path)
	}
	return id, err
}

func publicKey(seed []byte) ed25519.PublicKey {
	return ed25519.NewKeyFromSeed(seed).Public().(ed25519.PublicKey)
}

var encoding = base64.StdEncoding

var errWrongCertificate = errors.New("its certificate is not the one in the invitation")

// mutualTLS serves and dials as the holder of one key, and accepts only the holder of another.
// Names and dates in certificates play no part, so neither addresses nor clocks can break it.
func mutualTLS(seed []byte, peer ed25519.PublicKey) (*tls.Config, error) {
	key := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Config{
		MinVersion:         tls.VersionTLS13,
		Certificates:       []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:         tls.RequireAnyClientCert,
		NextProtos:         []string{"h2"},
		InsecureSkipVerify: true, // VerifyConnection checks the key instead of a chain.
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !peer.Equal(state.PeerCertificates[0].PublicKey) {
				return errWrongCertificate
			}
			return nil
		},
	}, err
}
