"use server";

export async function double(n) {
  return n * 2;
}
