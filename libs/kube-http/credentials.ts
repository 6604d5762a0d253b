import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  randomBytes,
  sign,
  X509Certificate,
  type KeyObject,
} from 'node:crypto';
import { AsnConvert, OctetString } from '@peculiar/asn1-schema';
import * as x509 from '@peculiar/asn1-x509';

export interface Credentials {
  token: string;
  caPem: string;
  /** The serving certificate, good for 127.0.0.1, ::1 and localhost. */
  certPem: string;
  keyPem: string;
}

interface Party {
  name: x509.Name;
  publicKey: Buffer;
  privateKey: KeyObject;
}

interface Terms {
  serialNumber(): Buffer;
  fromMs: number;
  untilMs: number;
}

const DAY_MS = 86_400_000;
const COMMON_NAME = '2.5.4.3';
const ECDSA_WITH_SHA256 = new x509.AlgorithmIdentifier({ algorithm: '1.2.840.10045.4.3.2' });
const ED25519 = new x509.AlgorithmIdentifier({ algorithm: '1.3.101.112' });
/** What comes before the 32 secret bytes of such a key, by RFC 8410, section 7. */
const ED25519_KEY_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');
const LOOPBACK = [{ dNSName: 'localhost' }, { iPAddress: '127.0.0.1' }, { iPAddress: '::1' }];

/** A new token, and a certificate from a new authority whose key is thrown away. */
export function createCredentials(): Credentials {
  const terms = {
    serialNumber: () => randomBytes(15),
    fromMs: Date.now() - DAY_MS,
    untilMs: Date.now() + 365 * DAY_MS,
  };
  return credentialsOf(randomBytes(24).toString('hex'), newParty('relist-ca'), newParty('relist-apiserver'), terms);
}

/** The same on every run, and valid at any virtual time. The keys are no secret, so they must never guard a socket. */
export function fixedCredentials(): Credentials {
  let serial = 0;
  const terms = { serialNumber: () => Buffer.from([++serial]), fromMs: 0, untilMs: Date.UTC(2200, 0) };
  return credentialsOf('relist', fixedParty('relist-ca'), fixedParty('relist-apiserver'), terms);
}

function credentialsOf(token: string, authority: Party, server: Party, terms: Terms): Credentials {
  const names = new x509.SubjectAlternativeName(LOOPBACK.map((name) => new x509.GeneralName(name)));
  return {
    token,
    caPem: certificate(authority, authority, terms, [
      extension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA: true }), true),
      extension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.keyCertSign), true),
    ]),
    certPem: certificate(server, authority, terms, [
      extension(x509.id_ce_subjectAltName, names),
      extension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage([x509.id_kp_serverAuth])),
    ]),
    keyPem: server.privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

function newParty(name: string): Party {
  return party(name, generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey);
}

// Unlike ECDSA's, Ed25519's signatures have no random part.
function fixedParty(name: string): Party {
  const key = Buffer.concat([ED25519_KEY_PREFIX, createHash('sha256').update(name).digest()]);
  return party(name, createPrivateKey({ key, format: 'der', type: 'pkcs8' }));
}

function party(commonName: string, privateKey: KeyObject): Party {
  const value = new x509.AttributeValue({ utf8String: commonName });
  const attribute = new x509.AttributeTypeAndValue({ type: COMMON_NAME, value });
  const name = new x509.Name([new x509.RelativeDistinguishedName([attribute])]);
  return { name, privateKey, publicKey: createPublicKey(privateKey).export({ type: 'spki', format: 'der' }) };
}

// The library's own generator signs through WebCrypto, which is asynchronous. Node's `sign` is not.
function certificate(subject: Party, issuer: Party, terms: Terms, extensions: x509.Extension[]): string {
  const isEd25519 = issuer.privateKey.asymmetricKeyType === 'ed25519';
  const algorithm = isEd25519 ? ED25519 : ECDSA_WITH_SHA256;
  const keyIdentifier = new x509.KeyIdentifier(keyIdOf(issuer));
  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    // The first byte keeps it positive.
    serialNumber: Uint8Array.of(1, ...terms.serialNumber()).buffer,
    signature: algorithm,
    issuer: issuer.name,
    subject: subject.name,
    validity: new x509.Validity({ notBefore: new Date(terms.fromMs), notAfter: new Date(terms.untilMs) }),
    subjectPublicKeyInfo: AsnConvert.parse(subject.publicKey, x509.SubjectPublicKeyInfo),
    extensions: new x509.Extensions([
      ...extensions,
      extension(x509.id_ce_subjectKeyIdentifier, new x509.SubjectKeyIdentifier(keyIdOf(subject))),
      extension(x509.id_ce_authorityKeyIdentifier, new x509.AuthorityKeyIdentifier({ keyIdentifier })),
    ]),
  });
  const signature = sign(
    isEd25519 ? null : 'sha256',
    Buffer.from(AsnConvert.serialize(tbsCertificate)),
    issuer.privateKey,
  );
  const signatureValue = Uint8Array.from(signature).buffer;
  const signed = new x509.Certificate({ tbsCertificate, signatureAlgorithm: algorithm, signatureValue });
  return new X509Certificate(Buffer.from(AsnConvert.serialize(signed))).toString();
}

function extension(extnID: string, value: object, critical = false): x509.Extension {
  return new x509.Extension({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) });
}

const keyIdOf = ({ publicKey }: Party): Buffer => createHash('sha256').update(publicKey).digest().subarray(0, 20);
