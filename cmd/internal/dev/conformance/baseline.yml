# Scenarios that are expected to fail. The run also fails when one of them passes.
# All six test optional extensions, and the Go SDK's own client fails the same six.
client:
  # Grants without a user: loadout signs in a person. A job can pass its token in a header.
  - auth/client-credentials-basic
  - auth/client-credentials-jwt
  - auth/wif-jwt-bearer
  # Needs an ID token from a company's identity provider, which loadout never holds.
  - auth/enterprise-managed-authorization
  # Tokens bound to a key (DPoP): loadout sends bearer tokens only.
  - auth/dpop
  - auth/dpop-nonce
