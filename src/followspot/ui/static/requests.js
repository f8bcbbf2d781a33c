// One request to the server. It rejects with a message for the user.

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("the server does not answer");
  });
  if (response.ok) return response;
  throw new Error(
    response.status === 400 ? (await response.json()).error : `the server said: ${await response.text()}`,
  );
}
