// An OpenID provider on plain HTTP. Its one argument is JSON, which `src/oidc.rs` writes.
// The package's own pages load a font from the internet, so each page here is ours.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const { issuer, host, port, clients, password, tokenSeconds } = JSON.parse(process.argv[2]);
const LOGIN_PATH = "/login/";
const DAY_SECONDS = 86_400;
const LOGIN_FORM = `<form method="post">
  <input name="user"><input name="password" type="password"><button id="log-in">Log in</button>
</form>`;

function page(ctx, title, content = "") {
  ctx.type = "html";
  ctx.body = `<!DOCTYPE html><link rel="icon" href="data:,"><title>${title}</title><h1>${title}</h1>${content}`;
}

// Grants each scope that is asked for, so that no consent page follows the login.
async function grantEverything({ oidc }) {
  const { clientId } = oidc.client;
  const id = oidc.session.grantIdFor(clientId);
  const { Grant } = oidc.provider;
  const grant = (id && (await Grant.find(id))) || new Grant({ clientId, accountId: oidc.session.accountId });
  grant.addOIDCScope([...oidc.requestParamOIDCScopes].join(" "));
  await grant.save();
  return grant;
}

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const provider = new Provider(issuer, {
  clients: clients.map((client) => ({ ...client, grant_types: ["authorization_code", "refresh_token"] })),
  jwks: { keys: [{ ...privateKey.export({ format: "jwk" }), alg: "RS256" }] },
  cookies: { keys: [randomUUID()] },
  claims: { openid: ["sub"], email: ["email", "email_verified"], profile: ["name"] },
  // As most providers do, it puts the claims in the ID token and issues refresh tokens unasked.
  conformIdTokenClaims: false,
  issueRefreshToken: () => true,
  pkce: { required: () => true },
  findAccount: (_, user) => ({
    accountId: user,
    claims: () => ({ sub: user, name: user, email: `${user}@shop.test`, email_verified: true }),
  }),
  loadExistingGrant: grantEverything,
  interactions: { url: (_, interaction) => LOGIN_PATH + interaction.uid },
  ttl: {
    AccessToken: tokenSeconds,
    IdToken: tokenSeconds,
    Grant: DAY_SECONDS,
    Interaction: DAY_SECONDS,
    RefreshToken: DAY_SECONDS,
    Session: DAY_SECONDS,
  },
  features: {
    devInteractions: { enabled: false },
    rpInitiatedLogout: {
      logoutSource: (ctx, form) => {
        const button = '<button id="log-out" form="op.logoutForm" name="logout" value="yes">Log out</button>';
        page(ctx, "Log out", form + button);
      },
      postLogoutSuccessSource: (ctx) => page(ctx, "Logged out"),
    },
  },
  renderError: (ctx, error) => {
    ctx.type = "text";
    ctx.body = JSON.stringify(error);
  },
});

provider.use(async (ctx, next) => {
  if (!ctx.path.startsWith(LOGIN_PATH)) {
    return next();
  }
  if (ctx.method !== "POST") {
    return page(ctx, "Log in", LOGIN_FORM);
  }
  const form = new URLSearchParams(await text(ctx.req));
  if (!form.get("user") || form.get("password") !== password) {
    return page(ctx, "Wrong password", LOGIN_FORM);
  }
  const result = { login: { accountId: form.get("user") }, consent: {} };
  ctx.status = 303;
  ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
});

provider.on("grant.success", (ctx) => console.error(`granted ${ctx.oidc.params.grant_type}`));
for (const event of ["authorization.error", "grant.error", "end_session.error", "server_error"]) {
  provider.on(event, (_, error) => console.error(event, error.message, error.error_description ?? ""));
}
provider.listen(port, host, () => console.error("listening"));
