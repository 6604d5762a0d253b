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

export interface Credentials {
  token: string;
  caPem: string;
  /** The serving certificate, good for 127.0.0.1, ::1 and localhost. */
  certPem: string;
  keyPem: string;
}

interface Party {
  name: string;
  publicKey: KeyObject;
  privateKey: KeyObject;
}

const DAY_MS = 86_400_000;

interface Terms {
  serialNumber(): Buffer;
  fromMs: number;
  untilMs: number;
}

/** A new token, and a certificate from a new authority whose key is thrown away. */
export function createCredentials(): Credentials {
  const terms = {
    serialNumber: () => randomBytes(15),
    fromMs: Date.now() - DAY_MS,
    untilMs: Date.now() + 365 * DAY_MS,
  };
  return credentialsOf(randomBytes(24).toString('hex'), party('relist-ca'), party('relist-apiserver'), terms);
}

/** The same on every run, and valid at any virtual time. The keys are no secret, so they must never guard a socket. */
export function fixedCredentials(): Credentials {
  let serial = 0;
  const terms = { serialNumber: () => Buffer.from([++serial]), fromMs: 0, untilMs: Date.UTC(2200, 0) };
  return credentialsOf('relist', fixedParty('relist-ca'), fixedParty('relist-apiserver'), terms);
}

function credentialsOf(token: string, authority: Party, server: Party, terms: Terms): Credentials {
  const loopback = [
    der(0x82, Buffer.from('localhost')),
    der(0x87, hex('7f000001')),
    der(0x87, hex('01'.padStart(32, '0'))),
  ];
  return {
    token,
    caPem: certificate(authority, authority, terms, [
      extension(OID.basicConstraints, sequence(TRUE), true),
      extension(OID.keyUsage, SIGNS_CERTIFICATES, true),
    ]),
    certPem: certificate(server, authority, terms, [
      extension(OID.subjectAltName, sequence(...loopback)),
      extension(OID.extendedKeyUsage, sequence(OID.serverAuth)),
    ]),
    keyPem: server.privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

function party(name: string): Party {
  return { name, ...generateKeyPairSync('ec', { namedCurve: 'P-256' }) };
}

// Unlike ECDSA's, Ed25519's signatures have no random part. The key's layout is that of RFC 8410, section 7.
function fixedParty(name: string): Party {
  const secret = createHash('sha256').update(name).digest();
  const key = sequence(der(0x02, hex('00')), sequence(OID.ed25519), der(0x04, der(0x04, secret)));
  const privateKey = createPrivateKey({ key, format: 'der', type: 'pkcs8' });
  return { name, privateKey, publicKey: createPublicKey(privateKey) };
}

// Node can sign and parse certificates but not build them. This is the layout of RFC 5280, section 4.1.
function certificate(subject: Party, issuer: Party, terms: Terms, extensions: Buffer[]): string {
  const isEd25519 = issuer.privateKey.asymmetricKeyType === 'ed25519';
  const algorithm = sequence(isEd25519 ? OID.ed25519 : OID.ecdsaWithSha256);
  const identifiers = [
    extension(OID.subjectKeyIdentifier, der(0x04, keyId(subject))),
    extension(OID.authorityKeyIdentifier, sequence(der(0x80, keyId(issuer)))),
  ];
  const signed = sequence(
    der(0xa0, der(0x02, hex('02'))),
    der(0x02, hex('01'), terms.serialNumber()),
    algorithm,
    nameOf(issuer),
    sequence(time(terms.fromMs), time(terms.untilMs)),
    nameOf(subject),
    publicKeyInfo(subject),
    der(0xa3, sequence(...extensions, ...identifiers)),
  );
  const signature = der(0x03, hex('00'), sign(isEd25519 ? null : 'sha256', signed, issuer.privateKey));
  return new X509Certificate(sequence(signed, algorithm, signature)).toString();
}

function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const size = content.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}

const hex = (digits: string): Buffer => Buffer.from(digits, 'hex');
const sequence = (...parts: Buffer[]): Buffer => der(0x30, ...parts);
const publicKeyInfo = ({ publicKey }: Party): Buffer => publicKey.export({ type: 'spki', format: 'der' });
const keyId = (owner: Party): Buffer => createHash('sha256').update(publicKeyInfo(owner)).digest().subarray(0, 20);
const nameOf = ({ name }: Party): Buffer => sequence(der(0x31, sequence(OID.commonName, der(0x0c, Buffer.from(name)))));

function extension(id: Buffer, value: Buffer, critical = false): Buffer {
  return sequence(id, ...(critical ? [TRUE] : []), der(0x04, value));
}

function time(atMs: number): Buffer {
  const digits = `${new Date(atMs).toISOString().replace(/\D/g, '').slice(0, 14)}Z`;
  return digits < '2050' ? der(0x17, Buffer.from(digits.slice(2))) : der(0x18, Buffer.from(digits));
}

const TRUE = der(0x01, hex('ff'));
const SIGNS_CERTIFICATES = der(0x03, hex('0204'));
const OID = {
  authorityKeyIdentifier: der(0x06, hex('551d23')),
  basicConstraints: der(0x06, hex('551d13')),
  commonName: der(0x06, hex('550403')),
  ecdsaWithSha256: der(0x06, hex('2a8648ce3d040302')),
  ed25519: der(0x06, hex('2b6570')),
  extendedKeyUsage: der(0x06, hex('551d25')),
  keyUsage: der(0x06, hex('551d0f')),
  serverAuth: der(0x06, hex('2b06010505070301')),
  subjectAltName: der(0x06, hex('551d11')),
  subjectKeyIdentifier: der(0x06, hex('551d0e')),
};
