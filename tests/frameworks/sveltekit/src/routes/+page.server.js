export const actions = {
  async default({ request }) {
    return { ordered: (await request.formData()).get("item") };
  },
};
